// Dies, or stops for good, in the way that its argument names.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Crashes {

class Held { }

static class Program {
    [DllImport("libc")] static extern int strlen(IntPtr text);
    [DllImport("libc")] static extern int pause();
    [DllImport("libc")] static extern int pthread_sigmask(int how, long[] signals, IntPtr old);

    static Exception kept;
    static readonly SemaphoreSlim arrived = new SemaphoreSlim(0);

    static void Start(string name, ThreadStart body, int stack = 0) {
        new Thread(body, stack) { Name = name, IsBackground = true }.Start();
        arrived.Wait();
    }

    static void Stay() {
        arrived.Release();
        Thread.Sleep(Timeout.Infinite);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Parse() { int.Parse("x"); }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Post() {
        try { Parse(); }
        catch (FormatException e) { throw new InvalidOperationException("ledger is closed", e); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail(string message) { throw new ArgumentException(message); }
    static void Retry() {
        try { Fail("being retried"); } catch (ArgumentException e) { Stay(); GC.KeepAlive(e); }
    }
    static void Relay() {
        ExceptionDispatchInfo first = null;
        try { Fail("tab\tand \u001b[31m"); } catch (Exception e) { first = ExceptionDispatchInfo.Capture(e); }
        try { first.Throw(); } catch (Exception e) { kept = e; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Even(int n) { if (n == 0) Stay(); return Odd(n - 1) + 1; }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Odd(int n) { return Even(n - 1) + 1; }
    static void Descend() { Even(100000); }
    static void Fall() { Even(-1); }

    static void Crunch() {
        var all = new long[16];
        all[0] = -1;
        pthread_sigmask(0, all, IntPtr.Zero);
        arrived.Release();
        for (;;)
            pause();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Measure() { strlen((IntPtr)0x1234); }

    static void Hold() {
        var held = new Held();
        Wipe(100);
        GC.Collect();
        Console.WriteLine("ready");
        Console.ReadLine();
        GC.KeepAlive(held);
    }
    static int Wipe(int n) { return n == 0 ? 0 : Wipe(n - 1) + 1; }

    static void Main(string[] arguments) {
        switch (arguments[0]) {
        case "throw":
            AppDomain.CurrentDomain.UnhandledException += (sender, e) => Stay();
            Relay();
            Start("retrier", Retry);
            Start("poster", Post);
            break;
        case "deep":
            Start("diver", Descend, 32 << 20);
            break;
        case "overflow":
            Start("faller", Fall, 256 << 10);
            break;
        case "deaf":
            Start("cruncher", Crunch);
            Console.WriteLine("ready");
            Start("collector", () => GC.Collect());
            break;
        case "interpreted":
            Hold();
            break;
        }
        Console.WriteLine("ready");
        Console.ReadLine();
        if (arguments[0] == "fault")
            Measure();
    }
}

}
