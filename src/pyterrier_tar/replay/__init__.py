"""The contract of a stopping rule, and the engine that replays one."""
