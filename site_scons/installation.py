"""What `scons install` puts under the prefix."""

import re
from pathlib import Path

from SCons.Script import Environment

VERSION = re.findall(r'FRIT_VERSION "(.+)"', Path("include/frit/status.h").read_text())[0]
MAJOR_VERSION = VERSION.split(".")[0]
TEMPLATE_FOLDERS = {
    "frit.pc": "lib/pkgconfig",
    "frit-config.cmake": "lib/cmake/frit",
    "frit-config-version.cmake": "lib/cmake/frit",
}


def install(env: Environment, shared: object, products: dict[str, list[object]]) -> list[object]:
    """`env` is the library's. `products` has the other built files, by their folder."""
    prefix = Path(env["prefix"]).expanduser().absolute()
    root = f"{env['DESTDIR']}{prefix}"
    words = {
        "@PREFIX@": str(prefix).replace(" ", "\\ "),
        "@VERSION@": VERSION,
        "@MAJOR@": MAJOR_VERSION,
        "@STATIC_LIBS@": " ".join(["-pthread", *(f"-l{name}" for name in env["LIBS"])]),
    }
    files = [env.InstallVersionedLib(f"{root}/lib", shared)]
    files += [env.Install(f"{root}/{folder}", built) for folder, built in products.items()]
    files += [env.Install(f"{root}/{h.parent}", str(h)) for h in Path("include").rglob("*.h")]
    files += [
        env.Substfile(f"{root}/{folder}/{name}", f"packaging/{name}.in", SUBST_DICT=words)
        for name, folder in TEMPLATE_FOLDERS.items()
    ]
    return files
