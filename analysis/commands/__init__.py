"""What each command does: read, call the library, write a folder. Each module has ``run(job, args)``."""

import atexit
import errno
import gc
import importlib
import signal
import sys
from argparse import Namespace

from analysis.errors import InputError

_EXTRAS = {"distributed": "cluster", "dask": "cluster"}


def execute(args: Namespace) -> int:
    """Run the command of `args`. Returns 0, 2 for unusable input, or 1 if the machine failed it."""
    # Python would hold Ctrl-C back until compiled code returns. Nothing needs tidying: every write is atomic.
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)  # start-up makes many objects and hardly any garbage
    atexit.register(gc.freeze)  # nor is there any use in collecting them at exit, which takes half a second
    try:
        from analysis.commands.job import Job

        with Job.start(args) as job:
            importlib.import_module(f"{__name__}.{args.command.replace('-', '_')}").run(job, args)
    except InputError as error:
        return _fail(args, str(error), 2)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        return _fail(
            args, f"this needs {error.name}: install scnoise with its '{_EXTRAS[error.name]}' extra", 1
        )
    except MemoryError:
        return _fail(args, "out of memory", 1)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            return _fail(args, f"no room to write in {args.out}. Free some, and the same command resumes", 1)
        return _fail(args, str(error), 1)
    finally:
        gc.set_threshold(*thresholds)
        signal.signal(signal.SIGINT, previous)
    return 0


def _fail(args: Namespace, message: str, status: int) -> int:
    print(f"scnoise {args.command}: error: {message}", file=sys.stderr)
    return status
