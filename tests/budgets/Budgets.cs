// Heaps and native memory whose measures are easy to get wrong. Each line of input adds one.
using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class View { public List<byte[]> model; }
class Binder { public ConditionalWeakTable<object, byte[]> table; }
class Login { }
class Local { }
class Mixed { }

// Has a finalizer and a pointer, and owns next to nothing.
class Token {
    IntPtr block = Marshal.AllocHGlobal(24);
    ~Token() { Marshal.FreeHGlobal(block); }
}

// Points to a large block that is not its own.
class Borrower {
    public IntPtr block;
    ~Borrower() { block = IntPtr.Zero; }
}

// Owns its pixels through a small native structure, as a bitmap does.
class Picture : SafeHandle {
    public Picture(int size) : base(IntPtr.Zero, true) {
        handle = Marshal.AllocHGlobal(64);
        Marshal.WriteIntPtr(handle, 24, Program.Fill(Marshal.AllocHGlobal(size), size));
    }
    public override bool IsInvalid { get { return false; } }
    protected override bool ReleaseHandle() { return true; }
}

static class Program {
    const int Size = 80 << 20, Page = 4096;
    const int ReadWrite = 3, Shared = 1, Private = 2, Anonymous = 0x20, Create = 0x42;
    const string Secret = "token-8f3a";

    [DllImport("libc")] static extern int open(string path, int flags, int mode);
    [DllImport("libc")] static extern int unlink(string path);
    [DllImport("libc")] static extern int memfd_create(string name, int flags);
    [DllImport("libc")] static extern long write(int file, byte[] bytes, long size);
    [DllImport("libc")]
    static extern IntPtr mmap(IntPtr at, long size, int protection, int flags, int file, long offset);

    static View left, right;
    static Binder binder;
    static object key = new object();
    static Mixed kept;
    static IDictionary plain, concurrent, sorted;

    public static IntPtr Fill(IntPtr block, int size) {
        for (int i = 0; i < size; i += Page)
            Marshal.WriteByte(block, i, 1);
        return block;
    }

    static IntPtr Map(int file, int flags) {
        var page = new byte[Page];
        page[0] = 2;
        for (int i = 0; file >= 0 && i < Size; i += Page)
            write(file, page, Page);
        IntPtr start = mmap(IntPtr.Zero, Size, ReadWrite, flags, file, 0);
        for (int i = 0; i < Size; i += Page)
            Marshal.ReadByte(start, i);
        return start;
    }

    static int DeletedFile(string path) {
        int file = open(path, Create, 0x180);
        unlink(path);
        return file;
    }

    static IDictionary WithLogin(IDictionary logins) {
        logins[Secret] = new Login();
        return logins;
    }

    static void HoldOnStack(object isHolding) {
        var local = new Local();
        var mixed = new Mixed();
        ((ManualResetEvent)isHolding).Set();
        Thread.Sleep(Timeout.Infinite);
        GC.KeepAlive(local);
        GC.KeepAlive(mixed);
    }

    static void MakeObjects() {
        var model = new List<byte[]>();
        for (int i = 0; i < 1000; i++)
            model.Add(new byte[4000]);
        left = new View { model = model };
        right = new View { model = model };
        binder = new Binder { table = new ConditionalWeakTable<object, byte[]>() };
        binder.table.Add(key, new byte[1 << 20]);
        plain = WithLogin(new Dictionary<string, Login>());
        concurrent = WithLogin(new ConcurrentDictionary<string, Login>());
        sorted = WithLogin(new SortedList<string, Login>());
        kept = new Mixed();
        var isHolding = new ManualResetEvent(false);
        new Thread(HoldOnStack) { IsBackground = true }.Start(isHolding);
        isHolding.WaitOne();
    }

    static void Obey(string[] words) {
        switch (words[0]) {
        case "objects": MakeObjects(); break;
        case "file": Map(DeletedFile(words[1]), Shared); break;
        case "copy": Fill(Map(DeletedFile(words[1]), Private), Size); break;
        case "memfd": Map(memfd_create("frames", 0), Shared); break;
        case "shared": Fill(Map(-1, Shared | Anonymous), Size); break;
        case "pictures":
            for (int i = 0; i < int.Parse(words[1]); i++)
                new Picture(Size / int.Parse(words[1]));
            break;
        case "bystanders":
            IntPtr block = Fill(Marshal.AllocHGlobal(Size), Size);
            for (int i = 0; i < 40; i++) {
                new WeakReference(key);
                new Token();
                new Borrower { block = block };
            }
            break;
        }
    }

    static void Main() {
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok")) {
            // A thread that ends leaves no stale slots.
            var thread = new Thread(() => Obey(line.Split(new[] { ' ' })));
            thread.Start();
            thread.Join();
        }
    }
}
