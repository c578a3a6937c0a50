"""Entry point of the compiler wrapper. Arguments: SESSION_FILE ROLE, then the compiler's own."""

from __future__ import annotations

import logging
import signal
import sys
from collections.abc import Callable, Sequence

from rocm_env.compiler import wrapper
from rocm_env.compiler.caching import PASS_ROLE, run_for_ccache
from rocm_env.compiler.failures import record_failure
from rocm_env.compiler.session import Session
from rocm_env.compiler.wrapper import Reply
from rocm_env.core.errors import RocmEnvError


def main(run: Callable[[Session, str, Sequence[str]], Reply] = wrapper.run) -> None:
    # Python's own handling would wait for the threads that stand in line for a slot.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    logging.basicConfig(format="%(message)s")
    session_file, role, *arguments = sys.argv[1:]
    session = Session.load(session_file)
    try:
        if role == PASS_ROLE:
            reply = Reply(*run_for_ccache(session, arguments))
        else:
            reply = run(session, role, arguments)
    except (RocmEnvError, OSError) as error:
        record_failure(session, "", f"error: {error}")
        reply = Reply(1, f"rocm-env: error: {error}\n")
    sys.stdout.write(reply.output)
    sys.stderr.write(reply.diagnostics)
    sys.exit(reply.status)
