// The Mono half of residents.py.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Resident
{
#if REBUILT
    class Stranger { public int Padding = 1; }
#endif

    class Link
    {
        public Link Next;
        public long Number;
        public long[] Payload;
    }

    class Mortal
    {
        ~Mortal() { }
    }

    static class Program
    {
        static int links;
        static Link head;
        static object[] large = new object[1100];
        static Dictionary<string, DateTime> dates = new Dictionary<string, DateTime>();
        static ConditionalWeakTable<object, object> table = new ConditionalWeakTable<object, object>();
        [ThreadStatic] static object perThread;
        static long rounds;

        [DllImport("libc")] static extern void _exit(int status);
        [DllImport("libc")] static extern int execv(string path, string[] arguments);

        static void Renew()
        {
            for (Link link = head; link != null; link = link.Next)
                link.Payload = new long[] { link.Number };
        }

        static void Check()
        {
            long expected = links;
            for (Link link = head; link != null; link = link.Next)
                if (link.Number != --expected || link.Payload[0] != expected)
                    Environment.Exit(1);
            if (expected != 0 || perThread == null)
                Environment.Exit(1);
        }

        static void Work()
        {
            for (;; Interlocked.Increment(ref rounds))
            {
                var helper = new Thread(Renew);
                helper.Start();
                GC.Collect(rounds % 8 == 0 ? 1 : 0);
                helper.Join();
                Thread.Sleep(2);
            }
        }

        static void Allocate()
        {
            for (;; Thread.Sleep(1))
                Renew();
        }

        static void Crash()
        {
            Marshal.Copy(new byte[8], 0, (IntPtr)8, 8);
        }

        static void Main(string[] arguments)
        {
            links = arguments.Length > 0 && arguments[0] == "tiny" ? 8 : 1000;
            for (int i = 0; i < links; i++)
                head = new Link { Next = head, Number = i };
            large[0] = new Mortal();
            GC.Collect();
            Renew();
            large[1] = perThread = new byte[10];
            dates["start"] = DateTime.MinValue;
            table.Add(head, new WeakReference(large));
            GCHandle.Alloc(new byte[100], GCHandleType.Pinned);
            for (string line; (line = Console.ReadLine()) != null;)
            {
                if (line == "busy")
                    new Thread(Work) { IsBackground = true, Name = "worker" }.Start();
                if (line == "allocate")
                    new Thread(Allocate) { IsBackground = true, Name = "allocator" }.Start();
                if (line == "crash")
                    Crash();
                if (line == "exit")
                    _exit(0);
                if (line == "exec")
                    execv("/bin/sh", new[] { "sh", "-c", "echo; read line", null });
                Check();
                Console.WriteLine(Interlocked.Read(ref rounds));
            }
        }
    }
}
