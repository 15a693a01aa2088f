"""Times the cases that arrive as JSON lines, in whichever environment runs it. Needs Unix signals."""

import functools
import gc
import json
import signal
import sys
import time
import warnings

import inputs
import shared_calls


class OutOfTime(BaseException):
    """Not an ``Exception``, so that the code being timed cannot swallow it."""


def interrupt(deadline, *_):
    """The limit is in CPU time, so that a busy machine does not shorten it."""
    if time.process_time() > deadline:
        raise OutOfTime


def least_time(call, limit):
    """The least CPU time of up to 200 runs, within about 0.3 s after the first two, and the answer."""
    times = []
    while len(times) < 200 and (sum(times) < 0.3 or (len(times) < 2 and times[0] < 2)):
        signal.signal(signal.SIGALRM, functools.partial(interrupt, time.process_time() + limit))
        signal.setitimer(signal.ITIMER_REAL, limit, 0.1)
        start = time.process_time()
        try:
            answer = call()
        except OutOfTime:
            return {'seconds': time.process_time() - start, 'cut_off': True}
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        times.append(time.process_time() - start)
    return {'seconds': min(times), 'answer': shared_calls.plain(answer)}


def measure(name, view, workload, by_topic, folder, seed, limit):
    try:
        call = shared_calls.build(name, view, inputs.workload(workload, folder, seed), by_topic)
        gc.collect()
        return least_time(call, limit)
    except (ValueError, TypeError, KeyError, MemoryError) as error:
        return {'error': f'{type(error).__name__}: {error}'}


if __name__ == '__main__':
    warnings.simplefilter('ignore')
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        print(json.dumps(measure(**json.loads(line))), file=answers, flush=True)
