// Ways to crash across P/Invoke, each after a line on the input, and the right ways beside them.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Native {

delegate int Compare(IntPtr a, IntPtr b);
delegate IntPtr Routine(IntPtr argument);
delegate void Progress();

class Sorter {
    int direction = 1;
    Sorter next;
    public int Order(IntPtr a, IntPtr b) { return direction; }
    public IntPtr Work(IntPtr argument) { return (IntPtr)direction; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Rank(IntPtr a, IntPtr b) { return direction; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Trip(IntPtr a, IntPtr b) { return next.direction; }
    public void Report() {}
}

class Program {
    [DllImport("libc")] static extern void qsort(int[] items, long count, long size, IntPtr order);
    [DllImport("libpthread.so.0")]
    static extern int pthread_create(out IntPtr thread, IntPtr options, IntPtr run, IntPtr argument);
    [DllImport("libc")] static extern string strerror(int error);
    [DllImport("libc", EntryPoint = "strerror")] static extern IntPtr ErrorText(int error);
    [DllImport("libc")] static extern long strtol(IntPtr text, out string rest, int radix);

    static IntPtr callback;
    static Delegate kept;
    static List<byte[]> hoard = new List<byte[]>();
    static Progress progress = new Sorter().Report;

    static void Register(string way) {
        Delegate made = way == "thread" ? new Routine(new Sorter().Work)
                        : way == "method" ? new Compare(new Sorter().Rank)
                        : way == "null" ? new Compare(new Sorter().Trip)
                        : (Delegate)new Compare(new Sorter().Order);
        callback = Marshal.GetFunctionPointerForDelegate(made);
        kept = way == "right" || way == "null" ? made : null;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Sort() { qsort(new[] { 2, 1 }, 2, 4, callback); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Explain() { Console.WriteLine(strerror(2)); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Parse() {
        string rest;
        strtol(ErrorText(2), out rest, 10);
    }

    // Leaves strings in the stack's unused slots.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Litter(int depth, string text) {
        string longer = text + depth;
        return depth > 0 ? Litter(depth - 1, longer + "x") + longer : longer;
    }

    static void Main(string[] arguments) {
        string way = arguments[0];
        progress();
        var setup = new Thread(() => Register(way));
        setup.Start();
        setup.Join();
        for (int i = 0; i < 3; i++) {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            Thread.Sleep(30);
        }
        if (way == "right") {
            Sort();
            Marshal.PtrToStringAnsi(ErrorText(2));
        }
        Console.WriteLine("ready");
        Console.ReadLine();
        Litter(20, "litter");
        IntPtr thread;
        switch (way) {
        case "delegate": case "method": case "null": Sort(); break;
        case "thread":
            pthread_create(out thread, IntPtr.Zero, callback, IntPtr.Zero);
            Thread.Sleep(-1);
            break;
        case "result": Explain(); break;
        case "out": Parse(); break;
        case "fail": Environment.FailFast("ledger " + way.Length, new FormatException("sum")); break;
        case "hoard":
            for (;;)
                hoard.Add(new byte[50000]);
        case "silent": Environment.FailFast(null); break;
        }
    }
}

}
