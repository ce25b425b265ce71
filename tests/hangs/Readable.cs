// Stacks with every kind of made-up method, a deadlock whose order two callers chose, pinned
// buffers, and an unhandled exception. Tests find a line by the word in its comment.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

// A program may well use such a namespace.
namespace Microsoft.Bank {
    class Connection {
        public GCHandle pin = GCHandle.Alloc(new byte[1000], GCHandleType.Pinned);
    }

    static class Program {
        static readonly object savings = new object(), cash = new object();
        static readonly Barrier both = new Barrier(2);
        static readonly ManualResetEvent dying = new ManualResetEvent(false);
        static readonly List<Connection> connections = new List<Connection>();
        static readonly List<GCHandle> handles = new List<GCHandle>();

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Transfer(object from, object to) {
            lock (from) {
                both.SignalAndWait();
                lock (to) { }
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Deposit() {
            Transfer(cash, savings); // deposit
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Withdraw() {
            Transfer(savings, cash); // withdraw
        }

        static IEnumerable<int> Rates() {
            Thread.Sleep(Timeout.Infinite); // rates
            yield return 1;
        }

        static async Task Quote() {
            Rates().GetEnumerator().MoveNext(); // quote
            await Task.Yield();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Audit() {
            throw new InvalidOperationException("account 4711"); // audit
        }

        static void Start(string name, ThreadStart work) {
            new Thread(work) { Name = name, IsBackground = true }.Start();
        }

        static void Main(string[] arguments) {
            AppDomain.CurrentDomain.UnhandledException += (sender, e) => {
                dying.Set();
                Thread.Sleep(Timeout.Infinite);
            };
            Start("deposit", Deposit);
            Start("withdraw", Withdraw);
            Start("quotes", () => Quote().Wait()); // lambda
            for (int i = 0; i < 30; i++)
                Start("idle", () => Thread.Sleep(Timeout.Infinite));
            Start("audit", Audit);
            dying.WaitOne();
            for (int i = 0; i < 2100; i++) {
                if (arguments.Length == 0)
                    connections.Add(new Connection());
                else
                    handles.Add(new Connection().pin);
            }
            Console.WriteLine("ready");
            Console.ReadLine();
        }
    }
}
