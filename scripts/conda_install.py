"""usage: conda_install.py FOLDER PREFIX SPEC...

Installs packages of conda-forge in FOLDER, to be used at PREFIX. It needs only py-rattler."""

import asyncio
import os
import sys

import rattler


async def install(folder: str, prefix: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, folder, alternative_target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2], sys.argv[3:]))
    # py-rattler's threads can abort an interpreter that shuts down in the usual way.
    os._exit(0)
