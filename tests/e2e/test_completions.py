"""The completion scripts, in the real shells."""

import os
import pty
import select
import subprocess

import pytest

CASES = [
    ("wheelguard cons", "constraints"),
    ("wheelguard resolve --on-mis", "--on-mismatch"),
    ("wheelguard resolve --on-mismatch ref", "refuse"),
    ("wheelguard hook lm", "lmod"),
    ("wheelguard resolve --host v10", "v100.json"),
]
START = {
    "bash": (["bash", "--norc", "-i"], ". ./script"),
    "zsh": (["zsh", "-f", "-i"], "mv script _wheelguard; fpath+=$PWD; autoload compinit; compinit -u"),
}


def wait_for(terminal, wanted):
    seen = b""
    while wanted.encode() not in seen:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096)


@pytest.mark.parametrize("shell", START)
def test_tab_completes(wg, v100, shell):
    wg.write("script", wg("completions", shell).out)
    command, load = START[shell]
    terminal, other_end = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], other_end)
    process = subprocess.Popen(command, env={**wg.env, "TERM": "vt100"}, cwd=wg.home, start_new_session=True, **streams)
    try:
        os.write(terminal, f"""{load}; wheelguard() {{ echo "<${{@: -1}}>"; }}; PS1='rea''dy '\n""".encode())
        wait_for(terminal, "ready")
        for line, word in CASES:
            os.write(terminal, f"{line}\t\n".encode())
            wait_for(terminal, f"<{word}")
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize(("line", "word"), CASES)
def test_fish_completes(wg, v100, line, word):
    wg.write("script", wg("completions", "fish").out)
    run = wg.call("fish", "--no-config", "-c", f"source script; complete -C '{line}'")
    assert word in run.out.split() and run.err == ""
