// Storms of exceptions, and programs that throw as healthy ones do.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Throws {

class Program {
    static Dictionary<int, int> stock = new Dictionary<int, int>();
    static List<Exception> warnings = new List<Exception>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Stock(int item) {
        try { return stock[item]; } catch (KeyNotFoundException) { return 0; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Validate() { throw new ArgumentException("card 4111 is not valid"); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Exception Submit() {
        try { Validate(); } catch (ArgumentException e) { return e; }
        return null;
    }

    static async Task Connect() {
        await Task.Yield();
        throw new TimeoutException();
    }

    static async Task Reconnect() {
        for (;;)
            try { await Connect(); } catch (TimeoutException) {}
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Compute() {
        for (double x = 0; x != -1;)
            x = x * 0.5 + 1;
    }

    static void Repeat(Action work) {
        new Thread(() => { for (;;) work(); }) { Name = "worker", IsBackground = true }.Start();
    }

    static void Main(string[] arguments) {
        // What was thrown at start-up must not take the blame.
        for (int i = 0; i < 3000; i++)
            warnings.Add(Submit());
        if (arguments[0] != "start-up")
            GC.Collect();
        switch (arguments[0]) {
        case "lookup": Repeat(() => Stock(1)); break;
        case "async": Task.Run((Func<Task>)Reconnect); break;
        case "paced":
            Repeat(() => {
                for (int i = 0; i < 100; i++)
                    Submit();
                Thread.Sleep(10);
            });
            break;
        case "sometimes": Repeat(() => { Submit(); Thread.Sleep(25); }); break;
        case "start-up": Repeat(Compute); break;
        }
        Thread.Sleep(100);
        Console.WriteLine("ready");
        Console.ReadLine();
    }
}

}
