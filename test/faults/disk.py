"""A small disk of the run's own, in namespaces that keep it and all traffic from the machine."""

import contextlib
import itertools
import os
import subprocess
import sys

_INSIDE = "DG_NAV_FAULTS_INSIDE"
_PREPARE = """
ip link set lo up multicast on
ip route add 224.0.0.0/4 dev lo
mount -t tmpfs shm /dev/shm  # for the segments that killed processes leave behind
exec "$@"
"""
UNSHARE = ["unshare", "--map-root-user", "--mount", "--net"]


def enter_namespaces():
    """Start this command again with its own mounts, and loopback as its only network."""
    if not os.environ.get(_INSIDE):
        command = [*UNSHARE, "sh", "-ec", _PREPARE, "sh", sys.executable, *sys.orig_argv[1:]]
        os.execvpe(command[0], command, {**os.environ, _INSIDE: "1"})


class Disk:
    def __init__(self, folder):
        self.folder, self._ballast = folder, []

    def __enter__(self):
        self.folder.mkdir()
        options = "size=32m,nr_inodes=2000"
        subprocess.run(["mount", "-t", "tmpfs", "-o", options, "disk", self.folder], check=True)
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    @property
    def is_full(self):
        return bool(self._ballast)

    def fill(self, inodes):
        """Leave no byte free and, if `inodes`, no room for even an empty file."""
        assert self.folder.is_mount()
        self._ballast = [self.folder / "ballast"]
        with contextlib.suppress(OSError), self._ballast[0].open("wb", buffering=0) as stream:
            while True:
                stream.write(bytes(2**20))
        with contextlib.suppress(OSError):
            for count in itertools.count() if inodes else ():
                self._ballast.append(self.folder / f"ballast{count}")
                self._ballast[-1].touch()

    def free(self):
        while self._ballast:
            self._ballast.pop().unlink(missing_ok=True)
