"""Runs ffmpeg and ffprobe without loading them anew each time; see stand_ins/fork_server.c."""

import os
import socket
import struct
import subprocess
import tempfile
from collections import defaultdict

IDLE = defaultdict(list)


class Server:
    def __init__(self, program, library):
        # The forks share these files, and the positions in them.
        self.input, self.output = (tempfile.TemporaryFile(buffering=0) for _ in range(2))
        self.connection, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.process = subprocess.Popen(
                [program, str(theirs.fileno())],
                stdin=self.input,
                stdout=self.output,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "LD_PRELOAD": str(library)},
            )
        # A static program ignores the library, and ends.
        self.is_ready = bool(self.connection.recv(4))

    def run(self, command, data):
        for file, content in [(self.input, data), (self.output, b"")]:
            file.truncate(0)
            os.pwrite(file.fileno(), content, 0)
            file.seek(0)
        try:
            self.connection.send(b"".join(os.fsencode(w) + b"\0" for w in [os.getcwd(), *command]))
            (status,) = struct.unpack("i", self.connection.recv(4))
        except BaseException:  # such as a test's timeout
            self.process.kill()
            raise
        self.output.seek(0)
        return subprocess.CompletedProcess(
            command, os.waitstatus_to_exitcode(status), self.output.read()
        )


def check_output(command, data, library):
    idle = IDLE[command[0]]
    server = idle.pop() if idle else Server(command[0], library)
    if server.is_ready:
        result = server.run(command, data)
    else:
        result = subprocess.run(command, input=data, stdout=subprocess.PIPE)
    idle.append(server)
    result.check_returncode()
    return result.stdout
