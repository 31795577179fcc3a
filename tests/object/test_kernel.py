"""Names in the kernel and its modules. Other kernels are staged in a mount namespace."""

import os
import random
import shlex
import struct
import unittest
from pathlib import Path

from object import probe
from object.probe import KERNEL, UNKNOWN, Mapping
from support.harness import BRISK, TestCase, perf, run, tool

TEXT, MOVED = 0xffffffff81000000, 0xffffffff9a200000
MODULE = 0xffffffffc0500000
KERNEL_ID, MODULE_ID, OTHER_ID = "11" * 20, "22" * 20, "33" * 20
BOOT = "01234567-89ab-cdef-0123-456789abcdef"
KALLSYMS = """\
0000000000000000 A fixed_percpu_data
ffffffff81000000 T _text
ffffffff81000000 T startup
ffffffff81000100 t schedule
ffffffff81000110 t $x
ffffffff81000200 W idle
ffffffffc0a01080 t snd_write\t[snd_pcm]
ffffffffc0900000 d snd_state\t[snd_pcm]
ffffffffc0a01010 T snd_open\t[snd_pcm]
ffffffffc0b00000 t ext4_iget\t[ext4]
"""
NAMES = ["startup+0x8", "schedule+0x20", "idle+0x0", "snd_open+0x4", "snd_write+0x0"]
CORE_ONLY = [*NAMES[:3], UNKNOWN, UNKNOWN]
SND_PCM = "/lib/modules/6.1.0/kernel/sound/snd-pcm.ko"


def write(kernel_id=KERNEL_ID, module_id=MODULE_ID, anchor="_text", host=None, module=True):
    """A recording from a boot in which the kernel and the module lay elsewhere."""
    probe.write([Mapping(f"[kernel.kallsyms]{anchor}", MOVED, 1 << 20, MOVED, kernel_id),
                 Mapping(SND_PCM, MODULE, 0x1000, 0, module_id)],
                [MOVED + 8, MOVED + 0x120, MOVED + 0x200,
                 *([MODULE + 0x14, MODULE + 0x80] if module else [])], KERNEL, host)


def note(build_id):
    return struct.pack("<III4s", 4, 20, 3, b"GNU") + bytes.fromhex(build_id)


def put(path, contents):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(contents if isinstance(contents, bytes) else contents.encode())


def link_kernel(path, build_id):
    put("kernel.s", ".text; _text: startup: .org 0x100; schedule: .org 0x200; idle: nop\n"
                    ".type startup, %function; .size startup, 0x100\n")
    put(path, "")
    run(tool("gcc"), "-nostdlib", "-static", "kernel.s", "-o", path,
        f"-Wl,-e0,-Ttext={TEXT:#x},--build-id=0x{build_id}")


def link_module(path, build_id):
    put("module.s", '.text; .skip 0x10; snd_open: .skip 0x31\n'
                    '.section .init.text, "ax"; snd_init: .skip 0x100\n'
                    '.section .text.unlikely, "ax"; .balign 0x80; snd_write: nop\n')
    put(path, "")
    run(tool("gcc"), "-nostdlib", "-r", "module.s", "-o", path, f"-Wl,--build-id=0x{build_id}")


class KernelCase(TestCase):
    def setUp(self):
        super().setUp()
        os.environ.update(HOME=str(self.folder), XDG_CACHE_HOME=str(self.folder / "cache"))

    def assertNames(self, result, expected, *parts):
        """There must be one notice for each part."""
        names, notices = result
        self.assertEqual(names, expected)
        self.assertEqual(len(notices.splitlines()), len(parts), notices)
        for part in parts:
            self.assertIn(part, notices)


class OtherKernel(KernelCase):
    def test_it_gets_no_names_from_this_one(self):
        write()
        self.assertNames(probe.names(), [UNKNOWN] * 5,
                         "[kernel.kallsyms], [snd_pcm]: recorded on another kernel")

    def test_kallsyms_is_relocated_however_it_was_saved(self):
        write()
        lines = KALLSYMS.splitlines(keepends=True)
        for text in (KALLSYMS, KALLSYMS.rstrip(), KALLSYMS.replace("\n", "\r\n\r\n"),
                     "\ufeff" + "".join(lines[1:]), KALLSYMS.replace("\t", "   "),
                     "".join(line[:16].upper() + line[16:] for line in lines),
                     "# from the lab\n" + KALLSYMS):
            put("kallsyms", text)
            self.assertNames(probe.names("--kallsyms", "kallsyms"), NAMES)

    def test_kallsyms_must_have_the_reference_symbol(self):
        write(anchor="_stext", module=False)
        put("kallsyms", KALLSYMS)
        self.assertNames(probe.names("--kallsyms", "kallsyms"), [UNKNOWN] * 3, "lack the one")
        put("kallsyms", KALLSYMS.replace("_text", "_stext"))
        self.assertNames(probe.names("--kallsyms", "kallsyms"), NAMES[:3])

    def test_useless_files_are_refused(self):
        write()
        put("hidden", "0000000000000000 T _text\n")
        put("wide", KALLSYMS.encode("utf-16"))
        link_kernel("stripped", KERNEL_ID)
        run(tool("strip"), "stripped")
        for option, path, part in (("--kallsyms", "absent", "No such file"),
                                   ("--kallsyms", "hidden", "kptr_restrict"),
                                   ("--kallsyms", "wide", "lists no symbols"),
                                   ("--kallsyms", ".", "Is a directory"),
                                   ("--vmlinux", "absent", "No such file"),
                                   ("--vmlinux", "hidden", "not an ELF file"),
                                   ("--vmlinux", "stripped", "no symbol table")):
            self.assertRefused(["script", "-i", "perf.data", option, path], option, path, part)

    def test_damaged_kallsyms_never_crashes(self):
        write()
        generator = random.Random(1)
        for _ in range(30):
            text = bytearray(KALLSYMS.encode())
            for _ in range(10):
                text[generator.randrange(len(text))] = generator.choice(b"\0\n\t []0f\xff")
            put("kallsyms", bytes(text))
            self.assertEqual(len(probe.names("--kallsyms", "kallsyms")[0]), 5)

    def test_vmlinux_must_be_the_recorded_build(self):
        write(module=False)
        link_kernel("right", KERNEL_ID)
        link_kernel("wrong", OTHER_ID)
        self.assertNames(probe.names("--vmlinux", "right"), NAMES[:3])
        self.assertNames(probe.names("--vmlinux", "wrong"), [UNKNOWN] * 3, "--vmlinux was not used")

    def test_vmlinux_and_modules_are_found_under_symfs(self):
        write(host=("Linux", "lab", "6.1.0", "", os.uname().machine))
        link_kernel("root/boot/vmlinux-6.1.0", OTHER_ID)
        link_kernel("root/usr/lib/debug/boot/vmlinux-6.1.0", KERNEL_ID)
        link_module(f"root{SND_PCM}", MODULE_ID)
        self.assertNames(probe.names("--symfs", "root"), NAMES)
        link_module(f"root{SND_PCM}", OTHER_ID)
        self.assertNames(probe.names("--symfs", "root"), CORE_ONLY, "no names for [snd_pcm]")

    def test_the_copy_in_perfs_cache_is_used(self):
        write()
        put(f".debug/[kernel.kallsyms]/{KERNEL_ID}/kallsyms", KALLSYMS)
        self.assertNames(probe.names(), NAMES)


@unittest.skipUnless(os.geteuid() == 0, "needs root")
class RunningKernel(KernelCase):
    def setUp(self):
        super().setUp()
        self.index = Path(f"cache/brisk/kallsyms-{BOOT}")
        put("kallsyms", KALLSYMS)
        put("boot_id", BOOT + "\n")
        put("notes", note(KERNEL_ID))
        put("modules/snd_pcm/notes/.note.gnu.build-id", note(MODULE_ID))

    def names(self, *arguments, before=""):
        staged = {"kallsyms": "/proc/kallsyms", "boot_id": "/proc/sys/kernel/random/boot_id",
                  "notes": "/sys/kernel/notes", "modules": "/sys/module"}
        mounts = "".join(f"mount --bind {ours} {real} && " for ours, real in staged.items())
        return probe.names(*arguments, reader=lambda *words: run(
            tool("unshare"), "-m", "sh", "-c", mounts + before + shlex.join([BRISK, *words])))

    def rename(self):
        """Changes the kernel behind the index's back, which shows whether the index is used."""
        put("kallsyms", KALLSYMS.replace("idle", "rest").replace("snd_write", "snd_read"))

    def test_this_kernel_is_named_as_perf_names_it(self):
        listed = {line.split()[2]: int(line.split()[0], 16)
                  for line in Path("/proc/kallsyms").read_text().splitlines()}
        anchor = "_text" if "_text" in listed else "_stext"
        start, end = listed[anchor], listed["_etext"]
        identity = perf("buildid-list", "-k").stdout.strip()
        probe.write([Mapping(f"[kernel.kallsyms]{anchor}", start, end - start, start, identity)],
                    random.Random(1).sample(range(start, end), 20000), KERNEL)
        expected = "\n".join(probe.names("--kallsyms", "/proc/kallsyms", reader=perf)[0])
        self.assertNotIn(UNKNOWN, expected)
        for _ in ("without an index", "with one"):
            self.assertSameLines("\n".join(probe.names()[0]), expected)

    def test_without_build_ids_the_header_decides(self):
        here = os.uname()
        write(None, None, host=here)
        self.assertNames(self.names(), NAMES)
        for field in (1, 2, 4):
            write(None, None, host=(*here[:field], "other", *here[field + 1:]))
            self.assertNames(self.names(), [UNKNOWN] * 5, "another kernel")
        write(None, None)
        self.assertNames(self.names(), [UNKNOWN] * 5, "does not say which kernel")
        self.assertNames(self.names("--kallsyms", "/proc/kallsyms"), NAMES)
        write(OTHER_ID, None, host=here)
        self.assertNames(self.names("--kallsyms", "/proc/kallsyms"), [UNKNOWN] * 5, "another")

    def test_a_rebuilt_module_gives_no_names(self):
        write(module_id=OTHER_ID)
        self.assertNames(self.names(), CORE_ONLY, "[snd_pcm]: unloaded or rebuilt")

    def test_the_index_is_private_and_serves_the_core_kernel_only(self):
        write()
        self.assertNames(self.names(), NAMES)
        self.assertEqual(self.index.stat().st_mode & 0o777, 0o600)
        self.assertEqual(self.index.parent.stat().st_mode & 0o777, 0o700)
        self.rename()
        self.assertNames(self.names(), [*NAMES[:4], "snd_read+0x0"])

    def test_the_index_is_no_way_round_kptr_restrict(self):
        write()
        self.names()
        put("kallsyms", "".join("0" * 16 + line[16:] for line in KALLSYMS.splitlines(True)))
        self.assertNames(self.names(), [UNKNOWN] * 5, "kptr_restrict")

    def test_an_index_that_is_not_sound_is_replaced(self):
        def change(at):
            contents = bytearray(self.index.read_bytes())
            contents[at] ^= 1
            self.index.write_bytes(contents)

        def become_fifo():
            self.index.unlink()
            os.mkfifo(self.index, 0o600)

        write(module=False)
        for spoil in (*(lambda at=at: change(at) for at in (0, 16, 90, 100, 110, -3)),
                      lambda: os.truncate(self.index, 120), lambda: os.truncate(self.index, 0),
                      lambda: self.index.chmod(0o644), lambda: os.chown(self.index, 1, 1),
                      become_fifo):
            put("kallsyms", KALLSYMS)
            self.index.unlink(missing_ok=True)
            self.names()
            self.rename()
            spoil()
            self.assertNames(self.names(), [*NAMES[:2], "rest+0x0"])
            self.assertIn(b"rest", self.index.read_bytes())

    def test_another_boot_or_build_gets_another_index(self):
        write(module=False)
        self.names()
        self.rename()
        put("boot_id", BOOT.replace("0", "f"))
        self.assertEqual(self.names()[0][2], "rest+0x0")
        self.assertEqual(os.listdir(self.index.parent), [self.index.name.replace("0", "f")])
        put("kallsyms", KALLSYMS)
        put("notes", note(OTHER_ID))
        write(OTHER_ID, module=False)
        self.assertNames(self.names(), NAMES[:3])

    def test_a_cache_that_cannot_be_used_does_no_harm(self):
        write()
        put("cache", "a file")
        self.assertNames(self.names(), NAMES)
        os.unlink("cache")
        os.makedirs("cache/brisk")
        os.chmod("cache/brisk", 0o755)
        self.assertNames(self.names(), NAMES)
        os.chmod("cache/brisk", 0o700)
        # ThreadSanitizer writes a file of its own if it has a folder for it.
        self.assertNames(self.names(before="ulimit -f 0 && TMPDIR=/nonexistent "), NAMES)
        self.assertEqual(os.listdir("cache/brisk"), [])

    def test_nothing_is_read_or_kept_until_a_kernel_address_needs_a_name(self):
        write()
        self.names("-F", "ip,dso")
        self.assertFalse(Path("cache").exists())
