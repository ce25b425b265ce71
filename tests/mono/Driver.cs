// What the C# fixtures share. They use only what Mono 4.8's class library has.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;

static class Driver {
    static readonly ManualResetEvent never = new ManualResetEvent(false);

    [StructLayout(LayoutKind.Explicit)]
    struct Peephole {
        [FieldOffset(0)] public long anchor;
        [FieldOffset(8)] public object target;
    }

    public static unsafe long AddressOf(object target) {
        var peephole = new Peephole { target = target };
        return (&peephole.anchor)[1];
    }

    public static string Hex(object target) {
        return "\"0x" + AddressOf(target).ToString("x") + "\"";
    }

    // From alternating keys and values, the values being JSON already.
    public static string Json(params object[] items) {
        var members = new List<string>();
        for (int i = 0; i < items.Length; i += 2)
            members.Add("\"" + items[i] + "\": " + items[i + 1]);
        return "{" + string.Join(", ", members.ToArray()) + "}";
    }

    [DllImport("libc")]
    static extern long readlink(byte[] path, byte[] target, long size);
    [DllImport("libc")]
    static extern int access(byte[] path, int mode);

    // So far apart that a thread which stays never inherits a used stack.
    const int SmallStack = 256 << 10, LargeStack = 8 << 20;

    static byte[] OwnTaskDirectory() {
        var target = new byte[64];
        long length = readlink(Encoding.ASCII.GetBytes("/proc/thread-self\0"), target, target.Length);
        return Encoding.ASCII.GetBytes("/proc/" + Encoding.ASCII.GetString(target, 0, (int)length) + "\0");
    }

    // Stacks are scanned conservatively, so work is done on one that is gone afterwards.
    public static string Isolated(Func<string> work) {
        string answer = null;
        byte[] task = null;
        var thread = new Thread(() => {
            task = OwnTaskDirectory();
            answer = work();
        }, SmallStack);
        thread.Start();
        thread.Join();
        // Join returns before the thread has left the collector's list.
        while (access(task, 0) == 0)
            Thread.Yield();
        return answer;
    }

    // Starts a thread that stays, and returns once it is blocked.
    public static void Resident(string name, ThreadStart body) {
        var thread = new Thread(body, LargeStack) { Name = name, IsBackground = true };
        thread.Start();
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0)
            Thread.Yield();
    }

    public static void Block() {
        never.WaitOne();
    }

    // Prints "ready", then answers each line of input with one line.
    public static void Serve(Func<string, string> answer) {
        Console.WriteLine("ready");
        for (string request; (request = Console.ReadLine()) != null;) {
            string line = request;
            Console.WriteLine(Isolated(() => line == "minor" ? Collect(0)
                                           : line == "major" ? Collect(1) : answer(line)));
        }
    }

    static string Collect(int generation) {
        GC.Collect(generation);
        return Json("minor", GC.CollectionCount(0), "major", GC.CollectionCount(1));
    }
}
