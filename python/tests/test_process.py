"""The command, Ctrl+C, and what importing costs."""

import os
import signal
import subprocess
import sys

from support import COMMAND, ENDLESS, command

import ptxplore

# The other thread can only see the main one inside `run` if that has released the GIL.
INTERRUPTED = """
import os, signal, sys, threading, ptxplore
from ptxplore import _native

def interrupt():
    os.kill(os.getpid(), signal.SIGINT)

def announce(frame, event, function):
    if event == "c_call" and function is _native.run:
        sys.setprofile(None)
        entered.set()

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.setswitchinterval(1000)
entered = threading.Event()
threading.Thread(target=lambda: entered.wait() and interrupt()).start()
sys.setprofile(announce)
try:
    ptxplore.run(sys.argv[1], block=1, max_steps=2**62)
except KeyboardInterrupt:
    print("interrupted")
"""


def python(code, *arguments):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=120
    )


def test_the_command_and_its_exit_status(tmp_path):
    assert command("--version").stdout == f"ptxplore {ptxplore.__version__}\n"
    assert command("explain", "madd.lo %r1").returncode == 1
    assert command("check", tmp_path / "missing.ptx").returncode == command("nothing").returncode == 2


def test_ctrl_c_stops_the_command(tmp_path):
    (launch := tmp_path / "launch.json").write_text('{"block": 1}')
    os.mkfifo(pipe := tmp_path / "endless.ptx")
    arguments = [COMMAND, "run", pipe, "--launch", launch, "--max-steps", str(2**62)]
    # A shell makes its background jobs ignore the signal.
    process = subprocess.Popen(arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        # This returns only once the command has opened the pipe.
        pipe.write_text(ENDLESS)
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == -signal.SIGINT
    finally:
        process.kill()


def test_a_run_releases_the_gil_and_stops_on_ctrl_c():
    result = python(INTERRUPTED, ENDLESS)
    assert result.stdout == "interrupted\n", result.stderr


def test_triton_is_optional_and_numpy_is_imported_late():
    code = "import sys; sys.modules['triton'] = None; import ptxplore; print('numpy' in sys.modules)"
    result = python(f"{code}; import ptxplore.triton")
    assert result.stdout == "False\n"
    assert "pip install triton" in result.stderr
