// Grows, works or dies as each line of its input says, and answers "ok" if it lives.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Service {

class Order { public byte[] lines = new byte[1000]; public Order next; }
class Doomed { ~Doomed() { throw new InvalidOperationException("in a finalizer"); } }

static class Program {
    [DllImport("libc")] static extern int strlen(IntPtr text);
    [DllImport("libc")] static extern void abort();
    [DllImport("libc")] static extern void _exit(int status);
    [DllImport("libc")] static extern IntPtr memset(IntPtr bytes, int value, IntPtr size);

    static readonly List<Order> orders = new List<Order>();
    static readonly List<object> kept = new List<object>();
    static Order none;
    static int zero;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Charge() { none.next = null; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Measure() { strlen((IntPtr)0x1234); }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int depth) { return Descend(depth + 1) + 1; }

    static void OnThread(ThreadStart body) {
        var thread = new Thread(body, 256 << 10);
        thread.Start();
        thread.Join();
    }

    static void Repeat(int count, Action action) {
        for (int i = 0; i < count; i++)
            action();
    }

    static void Survive() {
        try { Charge(); } catch (NullReferenceException) { }
        try { zero = 1 / zero; } catch (DivideByZeroException) { }
        // This one faults in the class library, which may be compiled ahead of time.
        try { Marshal.ReadInt32(IntPtr.Zero); } catch (Exception) { }
        OnThread(() => Thread.CurrentThread.Abort());
        GC.Collect();
    }

    static void Obey(string verb, int count) {
        switch (verb) {
        case "orders": Repeat(count, () => orders.Add(new Order())); GC.Collect(); break;
        case "clear": orders.Clear(); GC.Collect(); GC.Collect(); break;
        case "malloc": memset(Marshal.AllocHGlobal(count), 1, (IntPtr)count); break;
        case "open": Repeat(count, () => kept.Add(File.OpenRead("/dev/null"))); break;
        case "threads":
            Repeat(count, () => new Thread(() => Thread.Sleep(-1)) { IsBackground = true }.Start());
            break;
        case "collect": Repeat(count, () => GC.Collect(0)); break;
        case "spin": for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < count;) { } break;
        case "nulls": Repeat(count, () => { try { Charge(); } catch (NullReferenceException) { } }); break;
        case "throws": Repeat(count, () => { try { throw new IOException(); } catch (IOException) { } }); break;
        case "starts": Repeat(count, () => OnThread(() => { })); break;
        case "survive":
            Repeat(count, Survive);
            AppDomain.Unload(AppDomain.CreateDomain("plugin"));
            Process.Start("true").WaitForExit();
            break;

        case "exit": Environment.Exit(count); break;
        case "_exit": _exit(count); break;
        case "main": Charge(); break;
        case "thread": OnThread(Charge); break;
        case "pool": ThreadPool.QueueUserWorkItem(_ => Charge()); Thread.Sleep(-1); break;
        case "handler":
            AppDomain.CurrentDomain.UnhandledException += (sender, e) => Environment.Exit(7);
            OnThread(Charge);
            break;
        case "finalizer":
            OnThread(() => Repeat(10, () => new Doomed()));
            GC.Collect();
            Thread.Sleep(-1);
            break;
        case "native": Measure(); break;
        case "abort": abort(); break;
        case "overflow": OnThread(() => Descend(0)); break;
        case "failfast": Environment.FailFast("ledger corrupt"); break;
        }
    }

    static void Main() {
        Console.WriteLine("ok");
        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("ok")) {
            var words = line.Split(new[] { ' ' });
            Obey(words[0], words.Length > 1 ? int.Parse(words[1]) : 0);
        }
    }
}

}
