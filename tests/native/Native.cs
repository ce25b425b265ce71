// Takes native memory in the ways that its arguments and then its input name, and says "ok" to each.
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.MemoryMappedFiles;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Threading;

namespace Studio {

unsafe class Libc {
    public struct Totals {
        public long arena, freeChunks, fastChunks, mappedCount, mapped, unused, fast, used, free, top;
    }

    [DllImport("libc")] public static extern Totals mallinfo2();
    [DllImport("libc")] public static extern IntPtr sbrk(long more);
    [DllImport("libc", EntryPoint = "malloc")] public static extern IntPtr new_surface(long size);
    [DllImport("libc")] public static extern IntPtr memalign(long alignment, long size);
    [DllImport("libc")]
    public static extern IntPtr mmap(IntPtr at, long size, int access, int flags, int fd, long offset);

    public static IntPtr Fill(IntPtr block, int size) {
        for (int at = 0; at < size; at += 8)
            *(long*)(block + at) = 1;
        return block;
    }

    public static IntPtr Take(int size) { return Fill(Marshal.AllocHGlobal(size), size); }
}

class Picture : IDisposable {
    IntPtr pixels;
    public Picture(int size) { pixels = Libc.Take(size); }
    ~Picture() { Marshal.FreeHGlobal(pixels); }
    // It keeps the pointer, as many do.
    public void Dispose() { Marshal.FreeHGlobal(pixels); GC.SuppressFinalize(this); }
}

class Handle : SafeHandle {
    public Handle(int size) : base(IntPtr.Zero, true) { handle = Libc.Take(size); }
    public override bool IsInvalid { get { return false; } }
    protected override bool ReleaseHandle() { Marshal.FreeHGlobal(handle); return true; }
}

class Stream { public Handle handle = new Handle(3000); }
unsafe class Raw { public byte* bytes = (byte*)Libc.Take(2000); }
class Numeric { public long Address { get; set; } }
class Aligned { public IntPtr start = Libc.Fill(Libc.memalign(4096, 40 << 20), 4096); }
struct Slice { public int length; public IntPtr data; }

unsafe class Tree {
    IntPtr* root = (IntPtr*)Libc.Take(32);
    public Tree(IntPtr context) {
        root[0] = Libc.Take(5000);
        root[1] = Libc.Take(5000);
        root[2] = context;
    }
}

class Canvas {
    public static void Paint() { Libc.Fill(Libc.new_surface(300 << 10), 300 << 10); }
}

static class Gallery {
    public static List<Picture> pictures = new List<Picture>();
    public static Dictionary<int, Stream> streams = new Dictionary<int, Stream>();
    public static List<Handle> closed = new List<Handle>();
    public static LinkedList<Raw> raws = new LinkedList<Raw>();
    public static List<Numeric> numbers = new List<Numeric>();
    public static List<Tree> trees = new List<Tree>();
    public static List<IntPtr> addresses = new List<IntPtr>();
    public static Slice[] slices;
    public static Aligned aligned;
    public static IntPtr arena;
    public static object view;
}

class Program {
    const int MiB = 1 << 20;

    static void Repeat(int count, Action<int> action) {
        for (int i = 0; i < count; i++)
            action(i);
    }

    static void Plant() {
        Repeat(30, i => Gallery.pictures.Add(new Picture(200000)));
        Repeat(40, i => Gallery.streams[i] = new Stream());
        Repeat(500, i => Gallery.raws.AddLast(new Raw()));
        Repeat(60, i => Gallery.numbers.Add(new Numeric { Address = (long)Libc.Take(1504) }));
        IntPtr context = Libc.Take(100000);
        Repeat(70, i => Gallery.trees.Add(new Tree(context)));
        Repeat(3000, i => Gallery.addresses.Add(Libc.Take(104)));
        Gallery.slices = new Slice[80];
        Repeat(80, i => Gallery.slices[i].data = Libc.Take(704));
        Gallery.aligned = new Aligned();
        Gallery.arena = Libc.Take(90000);
        // Each block that is freed is at once taken again, and lost.
        Repeat(20, i => {
            Gallery.closed.Add(new Handle(7000));
            Gallery.closed[i].Dispose();
            Libc.Take(7000);
        });
    }

    // More than one heap of another arena, with free chunks in bins and in fast bins.
    static void Scatter() {
        var thread = new Thread(() => {
            var blocks = new IntPtr[3000];
            Repeat(3000, i => blocks[i] = Marshal.AllocHGlobal(i % 3 == 0 ? 70000 : 40));
            Repeat(3000, i => { if (i % 2 == 0) Marshal.FreeHGlobal(blocks[i]); });
            Repeat(3000, i => { if (i % 6 == 1) Marshal.FreeHGlobal(blocks[i]); });
        });
        thread.Start();
        thread.Join();
    }

    static void Fragment() {
        var blocks = new IntPtr[4000];
        Repeat(4000, i => { blocks[i] = Libc.Take(60000); Libc.Take(2000); });
        Repeat(4000, i => Marshal.FreeHGlobal(blocks[i]));
    }

    static void Load(int number) {
        var name = new AssemblyName("Job" + number);
        var job = AppDomain.CurrentDomain.DefineDynamicAssembly(name, AssemblyBuilderAccess.Save);
        var module = job.DefineDynamicModule(name.Name, "Job.dll");
        module.DefineManifestResource("table", new MemoryStream(new byte[MiB]), ResourceAttributes.Public);
        job.Save("Job.dll");
        byte[] image = File.ReadAllBytes("Job.dll");
        Repeat(40, i => Assembly.Load(image).GetTypes());
    }

    static void Map() {
        using (var file = File.Create("mapped.bin"))
            file.SetLength(200 * MiB);
        var view = MemoryMappedFile.CreateFromFile("mapped.bin").CreateViewAccessor();
        Repeat(200 * MiB / 4096, i => view.ReadByte(4096L * i));
        Gallery.view = view;
        File.Delete("mapped.bin");
    }

    static string Do(string way) {
        switch (way) {
        case "wall": Libc.mmap((IntPtr)((long)Libc.sbrk(0) + 4095 & ~4095L), 4096, 0, 0x32, -1, 0); break;
        case "plant": Plant(); break;
        case "scatter": Scatter(); break;
        case "fragment": Fragment(); break;
        case "load": Load(0); break;
        case "map": Map(); break;
        case "keep": Repeat(70, i => Gallery.pictures.Add(new Picture(MiB))); break;
        case "addresses": Repeat(7000, i => Gallery.addresses.Add(Libc.Take(10000))); break;
        case "drop": Repeat(70, i => new Picture(MiB)); break;
        case "dispose": Repeat(200, i => new Picture(MiB).Dispose()); break;
        case "arena": Gallery.arena = Libc.Take(140 * MiB); break;
        case "reserve": Repeat(300, i => Marshal.AllocHGlobal(MiB)); break;
        case "lose": Repeat(250, i => Canvas.Paint()); break;
        case "mmap": Repeat(50, i => Libc.Fill(Libc.mmap(IntPtr.Zero, 4 * MiB, 3, 0x22, -1, 0), 4 * MiB)); break;
        case "overrun": Libc.Fill(Libc.Take(50000), 50016); break;
        case "totals":
            var totals = Libc.mallinfo2();
            return totals.used + " " + totals.free + " " + totals.mapped + " " + totals.mappedCount;
        }
        return "ok";
    }

    static void Main(string[] ways) {
        foreach (string way in ways)
            Do(way);
        Console.WriteLine("ready");
        for (string way; (way = Console.ReadLine()) != null;)
            Console.WriteLine(Do(way));
    }
}

}
