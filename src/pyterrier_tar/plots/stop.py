from .one_stop import plot_stop as plot_stop
