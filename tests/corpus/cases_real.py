"""Real programs, at rest and at work. `scripts/packages corpus` installs them."""

import atexit
import functools
import subprocess
import unittest
from pathlib import Path

import harness
from corpus.case import Case
from hangs.common import wait_until

NUNIT = "/usr/lib/cli/nunit.framework-2.6.3/nunit.framework.dll"
PROJECT = """<Project xmlns="http://schemas.microsoft.com/developer/msbuild/2003">
<ItemGroup>{}</ItemGroup>
<Target Name="Build"><Message Text="%(Part.Identity)" Importance="low"/>
<Message Text="built" Importance="high"/><Exec Command="sleep 20"/></Target></Project>
"""
SUITE = """using NUnit.Framework;
[TestFixture] public class Sums {
    [Test] public void Add([Range(1, 50)] int a, [Range(1, 40)] int b) {
        Assert.AreEqual(a + b, b + a);
    }
    [Test] public void Wait() {
        System.Console.WriteLine("waiting");
        System.Threading.Thread.Sleep(60000);
    }
}
"""


def installed(*patterns):
    for pattern in patterns:
        for path in Path("/").glob(str(pattern).lstrip("/")):
            return path
    raise unittest.SkipTest(f"{patterns[0]} is not installed")


def debians(pattern):
    return lambda mono: installed(pattern)


def bundled(name):
    return lambda mono: installed(mono.prefix / "lib/mono/4.5" / name)


def written(name, text):
    path = harness.scratch_dir() / name
    path.write_text(text)
    return path


@functools.cache
def display():
    server = subprocess.Popen([installed("/usr/bin/Xvfb"), "-displayfd", "1", "-nolisten", "tcp"],
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    atexit.register(server.terminate)
    return ":" + server.stdout.readline().strip()


def environment(mono):
    """Every Mono finds Debian's libraries, and nothing of the user's."""
    home = harness.scratch_dir()
    return {"MONO_GAC_PREFIX": f"{mono.prefix}:/usr", "HOME": str(home), "TMPDIR": str(home),
            "XDG_CONFIG_HOME": str(home), "XDG_DATA_HOME": str(home), "TERM": "dumb",
            "PATH": f"{mono.prefix}/bin:/usr/bin:/bin"}


def windowed(mono):
    return {**environment(mono), "DISPLAY": display(), "NO_AT_BRIDGE": "1",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GSETTINGS_BACKEND": "memory"}


def has_started(method):
    def wait(fixture):
        def is_there():
            assert fixture.process.poll() is None, "it ended"
            return method in harness.run(fixture.live, "threads", "--limit", "0",
                                         status=(0, 3, 4)).stdout
        wait_until(is_there)
    return wait


@functools.cache
def large_source():
    method = "public string M{0}(List<int> l) {{ return l.Where(x => x > {0}).Sum() + \"{0}\"; }}\n"
    body = "".join(method.format(i) for i in range(10))
    return written("Large.cs", "using System.Collections.Generic; using System.Linq;\n"
                   + "".join(f"public class C{i} {{\n{body}}}\n" for i in range(1500)))


def compile_arguments(_):
    return ["-target:library", "-r:System.Core.dll", "-out:large.dll", large_source()]


def suite(_):
    library = harness.compile_csharp(written("Sums.cs", SUITE), name="Sums.dll",
                                     flags=["-target:library", f"-r:{installed(NUNIT)}"])
    return ["-nologo", "-noresult", library]


def project(_):
    parts = "".join(f'<Part Include="part{i}"/>' for i in range(2000))
    return ["/nologo", "/verbosity:minimal", written("parts.proj", PROJECT.format(parts))]


def evaluate(fixture):
    for i in range(20):
        fixture.send(f"var v{i} = new System.Collections.Generic.List<int>(new int[{i}]);")
    fixture.send('System.Console.WriteLine("done" + 1);')
    while "done1" not in fixture.read_line():
        pass


def real(name, program, arguments=(), env=environment, ready=None, **more):
    return Case(f"real: {name}", program, arguments, env=env, ready=ready, **more)


NUNIT_CONSOLE = debians("/usr/lib/nunit/nunit-console.exe")

CASES = [
    real("keepass2 at rest", debians("/usr/lib/keepass2/KeePass.exe"), env=windowed,
         prepare=has_started("XplatUIX11.UpdateMessageQueue")),
    real("keepass2 starting", debians("/usr/lib/keepass2/KeePass.exe"), env=windowed,
         moments=[0.5]),
    real("gbrainy at rest", debians("/usr/lib/*/gbrainy/gbrainy.exe"), env=windowed,
         prepare=has_started("Gtk.Application.Run"), since=(5,)),
    real("nunit-console in a test", NUNIT_CONSOLE, suite, ready="waiting"),
    real("nunit-console at work", NUNIT_CONSOLE, suite, moments=[0.3, 0.6]),
    real("csharp at rest", bundled("csharp.exe"), prepare=evaluate),
    real("csi at rest", bundled("csi.exe"), prepare=evaluate),
    real("mcs at work", bundled("mcs.exe"), compile_arguments, moments=[0.5, 2, 4]),
    real("csc at work", bundled("csc.exe"), compile_arguments, moments=[1, 3, 6]),
    real("xbuild in a task", bundled("xbuild.exe"), project, ready="built"),
    real("ikdasm at work", bundled("ikdasm.exe"),
         lambda mono: ["-out=/dev/null", mono.prefix / "lib/mono/4.5/mscorlib.dll"],
         moments=[0.5, 1.5, 3]),
]
