"""Keeps a real library away from the network and from the user's settings."""

import fcntl
import os
import socket
import struct
import sys

_MARK = "WILLRAISE_ISOLATED"
_KEPT = ("LD_LIBRARY_PATH", "PATH", "TMPDIR")
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 1


def isolate(variables: dict[str, str]) -> None:
    """Restarts this script in a network namespace that has only loopback."""
    if _MARK not in os.environ:
        environment = {name: os.environ[name] for name in _KEPT if name in os.environ}
        environment |= {_MARK: "1", "HF_HUB_OFFLINE": "1", "LANG": "C.UTF-8"}
        environment |= {"OMP_NUM_THREADS": "1", **variables}
        try:
            os.execvpe("unshare", ["unshare", "-rn", sys.executable, *sys.argv], environment)
        except OSError as error:
            sys.exit(f"running a library needs Linux's `unshare`: {error.strerror}")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))
