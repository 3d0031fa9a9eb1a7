"""A running lumafuse, driven through its control socket."""

import json
import socket
import subprocess
from pathlib import Path

from tools import start, wait_for, words

SOCKET = "control.sock"


def connect():
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(100)
    connection.connect(SOCKET)
    return connection


class Remote:
    def __init__(self, arguments, env):
        self.process = start(f"{arguments} --control {SOCKET}", env, stdout=subprocess.PIPE)
        wait_for(self.answers)

    def answers(self):
        assert self.process.poll() is None, self.process.stderr.read()
        try:
            return Path(SOCKET).exists() and self.status()
        except ConnectionRefusedError:
            return False

    def ask(self, command):
        name, *arguments = words(command)
        with connect() as connection:
            connection.sendall(
                json.dumps({"command": name, "arguments": arguments}).encode() + b"\n"
            )
            return json.loads(connection.makefile().readline())

    def send(self, command):
        answer = self.ask(command)
        assert answer["ok"], answer
        return answer

    def refuses(self, command, phrase):
        answer = self.ask(command)
        assert not answer["ok"] and phrase in answer["error"], answer

    def status(self):
        return self.send("status")

    def plays(self, frames=3):
        """Waits until that many more frames have been processed."""
        end = self.status()["frames"] + frames
        wait_for(lambda: self.status()["frames"] >= end)

    def hears(self, phrase):
        """Waits for a line of standard error with that in it."""
        while phrase not in (line := self.process.stderr.readline().decode()):
            assert line, f"it never said '{phrase}'"
        return line

    def ends(self, status=0):
        messages = self.process.communicate(timeout=90)[1].decode()
        assert self.process.returncode == status, messages
        return messages

    def quit(self, status=0):
        self.send("quit")
        return self.ends(status)
