// The program in the manual's examples. It leaks baskets and pins buffers.
// Each time Enter is pressed it serves 5,000 more customers.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Threading;

namespace Shop {
    class PriceFeed {
        public event Action<decimal> Changed;
        public void Announce(decimal price) { Changed(price); }
    }

    class Basket {
        readonly byte[] thumbnail = new byte[2000];
        decimal total;

        // The leak: a basket subscribes, and never unsubscribes.
        public Basket(PriceFeed feed) { feed.Changed += price => total += price * thumbnail.Length; }
    }

    class Connection {
        public readonly GCHandle buffer = GCHandle.Alloc(new byte[64], GCHandleType.Pinned);
    }

    static class Program {
        static readonly PriceFeed prices = new PriceFeed();
        static readonly List<Connection> connections = new List<Connection>();
        static readonly ManualResetEvent receiving = new ManualResetEvent(false);
        static string lastRequest;

        static void Receive() {
            var packet = new char[1500];
            receiving.Set();
            Thread.Sleep(Timeout.Infinite);
            GC.KeepAlive(packet);
        }

        static void Serve() {
            for (int i = 0; i < 5000; i++)
                new Basket(prices);
            prices.Announce(9.99m);
            GC.Collect();
            for (int i = 0; i < 3000; i++) {
                connections.Add(new Connection());
                lastRequest = new string('x', 150);
            }
        }

        static void Main() {
            new Thread(Receive) { Name = "receiver", IsBackground = true }.Start();
            receiving.WaitOne();
            do {
                Serve();
                Console.WriteLine("PID={0}", Process.GetCurrentProcess().Id);
            } while (Console.ReadLine() != null && lastRequest != null);
        }
    }
}
