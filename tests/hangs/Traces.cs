// Keeps exceptions that were thrown in many ways, and prints each one's StackTrace in a line.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

class Remote : MarshalByRefObject {
    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Fail() { throw new FormatException("remote"); }
}

static class P {
    static readonly List<Exception> thrown = new List<Exception>();
    static readonly Exception[] wordy = { new Exception(new string('a', 3999)), null };

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Origin(string message) { throw new InvalidOperationException(message); }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Rethrow() { try { Origin("rethrown"); } catch { throw; } }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Shared<T>(T each) { Origin("generic"); }
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Down(int n) { if (n == 0) Origin("deep"); return Down(n - 1) + 1; }
    static async Task<int> Inner() { await Task.Yield(); Origin("async"); return 0; }
    static async Task Outer() { await Inner().ConfigureAwait(false); }
    static void Try(Action action) { try { action(); } catch (Exception e) { thrown.Add(e); } }

    static void Main() {
        Try(Rethrow);
        Try(() => Shared("text"));
        Try(() => Down(900));
        Try(() => Outer().GetAwaiter().GetResult());
        var domain = AppDomain.CreateDomain("other");
        Try(() => ((Remote)domain.CreateInstanceAndUnwrap(typeof(P).Assembly.FullName, "Remote")).Fail());
        foreach (var each in thrown)
            Console.WriteLine(each.Message + "|" + each.StackTrace.Replace('\n', '|'));
        Console.WriteLine("ready");
        Console.ReadLine();
        wordy[1] = new Exception(new string('b', 10000));
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}
