"""The modules that depend on the machine, the clock, chance or the network. None is read."""

from __future__ import annotations

from willraise.models.declaring import words
from willraise.models.toolkit import model_table

model_table.UNREAD.update(
    words(
        "asyncio concurrent ctypes curses dbm faulthandler fileinput ftplib getpass glob http"
        " imaplib linecache locale logging.config logging.handlers mimetypes multiprocessing pdb"
        " pickle pkgutil platform poplib pty pydoc queue random runpy secrets selectors shelve"
        " shutil signal site smtplib socket socketserver sqlite3 ssl subprocess sysconfig tempfile"
        " threading timeit tkinter traceback tracemalloc turtle unittest.mock urllib.request uuid"
        " weakref webbrowser xmlrpc zoneinfo"
    )
)
