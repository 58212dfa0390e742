"""Builds Frit. `scons --help` lists the options, and docs/building.md explains them."""

import os
import re
from pathlib import Path

from SCons.Script import (
    Action,
    Alias,
    BoolVariable,
    Default,
    EnumVariable,
    Environment,
    Exit,
    Help,
    SetOption,
    Variables,
)

import cross
import embed
import installation
import licences
import python_package

WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Wshadow",
    "-Wformat=2",
    "-Wundef",
    "-Wvla",
    "-Wwrite-strings",
    "-Wstrict-prototypes",
    "-Wmissing-prototypes",
    "-Werror",
    "-Wno-clobbered",  # Arenas fail by longjmp, after which no local is read.
    "-Wno-unknown-warning-option",  # Clang lacks that one.
    "-Wno-missing-field-initializers",  # Zero is every field's default.
    "-Wno-format-nonliteral",  # The formulas of scalar operations are formats from a table.
]
SANITIZERS = [
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
    "-fno-omit-frame-pointer",
]
# A low limit on arenas lets a fuzzer reach it without running slow. These flags need clang.
FUZZING = ["-fsanitize=fuzzer-no-link", "-DARENA_USUAL_LIMIT=8000000"]
VARIANT_FLAGS = {
    "release": ["-O2"],
    "debug": ["-O0"],
    "sanitize": ["-O1", *SANITIZERS],
    "threads": ["-O0", "-fsanitize=thread"],
    "fuzz": ["-O1", *SANITIZERS, *FUZZING],
}
# Files of src/core/base that the command has a copy of, since the library does not export them.
COMMAND_PLUMBING = ["draft", "mistaken"]
MERGE = "${triple}ld -r -o $TARGET $SOURCES && ${triple}objcopy --localize-hidden $TARGET"
SHADERC_FILES = [
    "libshaderc.so.1",
    "libglslang.so.16",
    "libSPIRV-Tools.so",
    "libSPIRV-Tools-opt.so",
]


def read_options() -> Variables:
    options = Variables()
    options.AddVariables(
        EnumVariable("variant", "Optimisation and checks", "release", list(VARIANT_FLAGS)),
        EnumVariable("arch", "The processor to build for", "native", ["native", "arm64"]),
        BoolVariable("opencl", "Build the OpenCL back end", True),
        BoolVariable("vulkan", "Build the Vulkan back end", True),
        ("out", "The output folder: build[/ARCH][/VARIANT]", ""),
        ("vulkan_prefix", "Newer shaderc and Vulkan headers, used if present", ".deps/vulkan"),
        ("onnxruntime_prefix", "A prefix with ONNX Runtime's headers", ".deps/onnxruntime"),
        ("volk", "volk's source file", "/usr/include/volk.c"),
        ("onnx_proto", "ONNX's message definitions", "/usr/include/onnx/onnx.proto"),
        ("prefix", "Where `scons install` installs", "/usr/local"),
        ("DESTDIR", "A staging folder in front of the prefix", os.environ.get("DESTDIR", "")),
        ("CC", "The C compiler", "cc"),
    )
    return options


def base_environment() -> Environment:
    options = read_options()
    tools = ["gcc", "gnulink", "ar", "compilation_db", "install", "textfile"]
    env = Environment(variables=options, tools=tools, ENV=os.environ)
    if options.UnknownVariables():
        Exit(f"Unknown option {', '.join(options.UnknownVariables())}: see scons --help.")
    Help(options.GenerateHelpText(env))
    variant = env["variant"]
    unusual = [word for word in (env["arch"], variant) if word not in ("native", "release")]
    env["out"] = env["out"] or "/".join(["build", *unusual])
    Path(env["out"]).mkdir(parents=True, exist_ok=True)
    env.SConsignFile(env.File("$out/signatures").abspath)
    env.Append(
        CFLAGS=["-std=c11", "-g", "-fPIC", "-fvisibility=hidden", "-pthread"],
        CCFLAGS=VARIANT_FLAGS[variant],
        CPPDEFINES={"_XOPEN_SOURCE": 700},
        CPPPATH=["include"],
        LIBS=["m"],
        LIBPATH=["$out/lib", "$out/lib/frit"],
        LINKFLAGS=["-pthread", "-Wl,--as-needed", *VARIANT_FLAGS[variant]],
        RPATH=[env.Literal("\\$$ORIGIN/../lib:\\$$ORIGIN/../lib/frit")],
        CCCOMSTR="compile $SOURCE",
        LINKCOMSTR="link $TARGET",
        SHLINKCOMSTR="link $TARGET",
        ARCOMSTR="archive $TARGET",
        RANLIBCOMSTR="index $TARGET",
    )
    env["STATIC_AND_SHARED_OBJECTS_ARE_THE_SAME"] = True
    if env["arch"] == "arm64":
        cross.build_for_arm64(env)
    return env


def compile_folder(env: Environment, folder: str, without: tuple[str, ...] = ()) -> list[object]:
    """An object for each C file under `folder`."""
    paths = [str(path) for path in sorted(Path(folder).rglob("*.c"))]
    flags = ["$CCFLAGS", *WARNINGS]
    objects = [
        env.Object(f"$out/objects/{path.removesuffix('.c')}", path, CCFLAGS=flags)[0]
        for path in paths
        if not path.startswith(without)
    ]
    Alias("objects", objects)
    return objects


def probe(env: Environment, program: str) -> bool:
    """Whether the C program compiles and links."""
    configuration = env.Clone().Configure(conf_dir="$out/configure", log_file="$out/configure/log")
    links = configuration.TryLink(program, ".c")
    configuration.Finish()
    return bool(links)


def use_system_shaderc(env: Environment) -> None:
    """Debian 12's shared library lacks glslang's symbols, so there the archives take its place."""
    caller = (
        "#include <shaderc/shaderc.h>\nint main(void) { return !shaderc_compiler_initialize(); }"
    )
    if probe(env.Clone(LIBS=["shaderc"]), caller):
        env.Append(LIBS=["shaderc"])
    else:
        env.Append(LIBS=["shaderc_combined"], LINKFLAGS=["-Wl,--exclude-libs,ALL"])
        env.ParseConfig("pkg-config --libs spirv")
        env.Append(LIBS=["stdc++"])


def use_shaderc(env: Environment) -> None:
    """Takes shaderc from the prefix if there is one. Its files are copied to a folder of their
    own: the prefix's also holds a C++ runtime and much else that must not shadow the system's."""
    prefix = Path(env["vulkan_prefix"])
    if (prefix / "include/shaderc").is_dir():
        files = [str(prefix / "lib" / name) for name in SHADERC_FILES]
        env["bundled"] = env.Install("$out/lib/frit", files)
        env.Append(CFLAGS=["-isystem", str(prefix / "include")], LIBS=[f":{SHADERC_FILES[0]}"])
    else:
        use_system_shaderc(env)


def has_cooperative_matrices(env: Environment) -> bool:
    user = "#include <vulkan/vulkan_core.h>\nint main(void) { return !VK_NV_cooperative_matrix2; }"
    if probe(env.Clone(LIBS=[]), user):
        return True
    print("These Vulkan headers are too old for cooperative matrices, so Vulkan's matrix units")
    print("are left out. Install micromamba, mamba or conda, then run scripts/setup.")
    return False


def library_environment(base: Environment) -> Environment:
    """For code that sees the library's insides."""
    env = base.Clone(bundled=[])
    env.Append(CPPPATH=["src", "$out/generated"], LIBS=["protobuf-c", "dl"])
    if env["vulkan"]:
        use_shaderc(env)
    env.Append(
        CPPDEFINES={
            "FRIT_WITH_OPENCL": int(env["opencl"]),
            "FRIT_WITH_VULKAN": int(env["vulkan"]),
            "FRIT_WITH_COOPERATIVE_MATRIX": int(env["vulkan"] and has_cooperative_matrices(env)),
        }
    )
    return env


def library_objects(env: Environment) -> list[object]:
    kernels = env.Command(
        ["$out/generated/kernel_files.c", "$out/generated/kernel_files.h"],
        sorted(str(path) for path in Path("src/kernels").glob("*/*.*")),
        Action(embed.write_kernel_files, "embed src/kernels"),
    )
    messages = env.Command(
        ["$out/generated/onnx.pb-c.c", "$out/generated/onnx.pb-c.h"],
        "$onnx_proto",
        "protoc-c --proto_path=$SOURCE.dir --c_out=$TARGET.dir $SOURCE",
    )
    objects = [env.Object(kernels[0]), env.Object(messages[0])]
    if env["vulkan"]:
        objects += env.Object("$out/generated/volk", "$volk")
    Alias("objects", objects)
    back_ends = {"src/runtime/cl/": env["opencl"], "src/runtime/vk/": env["vulkan"]}
    left_out = tuple(folder for folder, wanted in back_ends.items() if not wanted)
    for folder in ("src/core", "src/runtime", "src/import"):
        objects += compile_folder(env, folder, without=left_out)
    return objects


def libraries(env: Environment, objects: list[object]) -> tuple[object, object]:
    shared = env.SharedLibrary(
        "$out/lib/libfrit",
        objects,
        SHLIBVERSION=installation.VERSION,
        SHLINKFLAGS=["$SHLINKFLAGS", "-Wl,-z,defs"],
    )
    env.Depends(shared, env["bundled"])
    # An archive has no notion of visibility: merge its objects, then make the hidden names local.
    merged = env.Command(
        "$out/objects/frit.o",
        objects,
        Action(MERGE, "merge $TARGET"),
    )
    return shared, env.StaticLibrary("$out/lib/libfrit", merged)


def validation_program(library: Environment, objects: list[object]) -> object:
    """Links the library's objects, so that it can test what the library does not export."""
    env = library.Clone()
    env.Append(CPPPATH=["tests", "tests/validation"])
    env.Append(LINKCOM=" `pkg-config --libs check`")  # Late, so that no other target needs Check.
    taps = re.findall(r"^TAP\((\w+),", Path("tests/validation/tap/host.c").read_text(), re.M)
    env.Append(LINKFLAGS=[f"-Wl,--wrap={name}" for name in taps])
    program = env.Program(
        "$out/bin/frit-validation", compile_folder(env, "tests/validation") + objects
    )
    env.Depends(program, env["bundled"])
    return program


def example_programs(base: Environment, library: Environment) -> list[object]:
    """One that is named after an API is a host of that API, which links its loader and shaderc."""
    env = base.Clone(LIBS=["frit", *library["LIBS"]], CFLAGS=library["CFLAGS"])
    env.Append(LIBS=[f":lib{name}.so.1" for name in ("OpenCL", "vulkan") if env[name.lower()]])
    left_out = tuple(f"examples/{api}_" for api in ("opencl", "vulkan") if not env[api])
    return [
        env.Program(f"$out/bin/{Path(str(example)).stem}", example)
        for example in compile_folder(env, "examples", without=left_out)
    ]


def example_modules(env: Environment) -> list[object]:
    """The data graphs that examples load, each beside its program."""
    assembler = Path(env["vulkan_prefix"], "bin/spirv-as")
    if not assembler.is_file():  # The distributions' predate data graphs.
        return []
    action = Action(f"{assembler} --target-env vulkan1.3 -o $TARGET $SOURCE", "assemble $SOURCE")
    return [
        env.Command(f"$out/bin/{source.stem}.spv", str(source), action)
        for source in sorted(Path("examples").glob("*.spvasm"))
    ]


def command_programs(base: Environment, objects: list[object]) -> list[object]:
    """The command, and the benchmark runner, which shares all of it but `main`."""
    env = base.Clone(LIBS=["frit", "cjson", "m"])
    env.Append(CPPPATH=["src", "tests"])
    plumbing = [part for part in objects if Path(str(part)).stem in COMMAND_PLUMBING]
    parts = env.StaticLibrary("$out/objects/command", compile_folder(env, "src/cli") + plumbing)
    return [
        env.Program("$out/bin/frit", parts),
        env.Program("$out/bin/frit-benchmark", [*compile_folder(env, "tests/benchmark"), parts]),
    ]


def fuzz_programs(library: Environment, objects: list[object]) -> list[object]:
    """They link only in the fuzz variant, but are compiled in all."""
    env = library.Clone()
    env.Append(CPPPATH=["tests", "tests/validation"], LINKFLAGS=["-fsanitize=fuzzer"])
    shared = compile_folder(env, "tests/fuzz", without=("tests/fuzz/targets",))
    shared += ["$out/objects/tests/validation/harness/plan.o", *objects]
    shared += ["$out/objects/libcommand.a"]
    return [
        env.Program(f"$out/bin/fuzz-{Path(str(target)).stem}", [target, *shared])
        for target in compile_folder(env, "tests/fuzz/targets")
    ]


def provider_library(base: Environment, objects: list[object]) -> list[object]:
    """ONNX Runtime's plug-in, if its headers are there. It calls the public API, and has its own
    copy of the arena and of ONNX's messages. GPU drivers do not survive being unloaded."""
    headers = sorted(Path(base["onnxruntime_prefix"]).glob("include/**/onnxruntime_ep_c_api.h"))
    if not headers:
        return []
    env = base.Clone(LIBS=["frit", "protobuf-c"])
    env.Append(CPPPATH=["src", "$out/generated"], CFLAGS=["-isystem", str(headers[0].parent)])
    borrowed = re.compile(r"base/(arena|table|text)\.o|onnx\.pb-c\.o")
    parts = [part for part in env.Flatten(objects) if borrowed.search(str(part))]
    library: list[object] = env.SharedLibrary(
        "$out/lib/libfrit_onnxruntime",
        compile_folder(env, "bindings/onnxruntime") + parts,
        SHLINKFLAGS=["$SHLINKFLAGS", "-Wl,-z,defs,-z,nodelete"],
    )
    return library


SetOption("num_jobs", len(os.sched_getaffinity(0)))
base = base_environment()
library = library_environment(base)
objects = library_objects(library)
shared, static = libraries(library, objects)
command, benchmark = command_programs(base, objects)
provider = provider_library(base, objects)
Default(
    Alias("library", [shared, static]),
    Alias("command", command),
    Alias("provider", provider),
    Alias("examples", example_programs(base, library) + example_modules(base)),
    Alias("benchmark", benchmark),
    Alias("validation", validation_program(library, objects)),
)
Alias("fuzzers", fuzz_programs(library, objects))
database = base.CompilationDatabase("$out/compile_commands.json")
Default(Alias("objects", database))
products = {
    "bin": [command],
    "lib": provider,
    "lib/frit": library["bundled"],
    "share/doc/frit": ["LICENSE", licences.gather(library)],
}
Alias("install", installation.install(library, shared, products | {"lib": [static, provider]}))
Alias("python", python_package.assemble(library, shared, products))
