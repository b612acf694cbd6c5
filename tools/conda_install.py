"""Install conda-forge packages with py-rattler, for machines without micromamba.

Usage: python conda_install.py PREFIX SPEC...
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    records = await solve(["conda-forge"], specs, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=sys.stderr.isatty(), execute_link_scripts=True)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
    os._exit(0)  # rattler's worker threads can crash the interpreter as it shuts down
