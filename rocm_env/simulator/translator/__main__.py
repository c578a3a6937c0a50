"""Started by the run time, with a socket as standard input and output."""

import signal
import sys

from rocm_env.simulator.device import SimulatedDevice
from rocm_env.simulator.translator.server import Server

signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.setrecursionlimit(20_000)
Server(SimulatedDevice.current(), sys.stdin.buffer, sys.stdout.buffer).serve()
