"""Install conda-forge packages with py-rattler, for machines without micromamba.

Usage: python conda_install.py PREFIX SPEC...
"""

import asyncio
import os
import signal
import sys

from rattler import VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=sys.stderr.isatty(), execute_link_scripts=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C: no traceback; `run` starts afresh
    try:
        asyncio.run(create(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # rattler's errors share no other base class
        print(f"conda-forge: {error}", file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # rattler's worker threads can crash the interpreter as it shuts down
