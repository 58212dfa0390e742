"""Building for arm64 on another processor, with what `scripts/setup --arm64` installs."""

from pathlib import Path

from SCons.Script import ARGUMENTS, Environment, Exit

TRIPLE = "aarch64-linux-gnu"
ROOT = Path(".deps/arm64").absolute()


def build_for_arm64(env: Environment) -> None:
    """Headers are the host's, which Debian keeps the same for all processors."""
    env.Replace(triple=f"{TRIPLE}-", AR=f"{TRIPLE}-ar", RANLIB=f"{TRIPLE}-ranlib")
    env["CC"] = ARGUMENTS.get("CC", f"{TRIPLE}-gcc")
    env["vulkan_prefix"] = ARGUMENTS.get("vulkan_prefix", "none")  # The usual one is the host's.
    if not env.WhereIs(env["CC"]):
        Exit(f"There is no {env['CC']}: run scripts/setup --arm64.")
    libraries = ROOT / "usr/lib" / TRIPLE
    env.Append(LIBPATH=[str(libraries)], LINKFLAGS=[f"-Wl,-rpath-link,{libraries}"])
