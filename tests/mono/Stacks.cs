// Threads that stand in known places.
//   trace    answers with the methods that Mono itself finds on the new thread's stack
//   compile  blocks three threads in static constructors that compilations set off
//   recurse  blocks a thread 20,000 calls deep
//   spin     starts an unnamed thread that never blocks, and answers with its managed id
//   crash    aborts in native code, with an object in a variable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Stacks {
    // With no static constructor of its own, this is set up while a user of it is compiled.
    static class Relaxed { public static int value = Program.Stall(); }
    // This one is set up once its method has been compiled, before the compiler returns.
    class Strict {
        static Strict() { Program.Stall(); }
        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Run() { }
    }
    static class Inner { public static int value = Program.Stall(); }
    static class Outer { public static int value = new Derived().Call(); }
    class Base {
        public virtual int Virtual() { return 0; }
        [MethodImpl(MethodImplOptions.NoInlining)]
        public int Call() { return Virtual() + 1; }
    }
    class Derived : Base { public override int Virtual() { return Inner.value; } }

    static class Program {
        static string trace;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static int Stall() {
            Driver.Block();
            return 1;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Compare(int left, int right) {
            var names = new List<string>();
            foreach (StackFrame frame in new StackTrace().GetFrames())
                names.Add("\"" + frame.GetMethod().Name + "\"");
            trace = "[" + string.Join(",", names.ToArray()) + "]";
            return Stall() + 1;
        }

        class Nested {
            [MethodImpl(MethodImplOptions.NoInlining)]
            public static void Generic<T>(T unused) {
                try {
                    Array.Sort(new[] { 2, 1 }, Compare);
                } finally {
                    trace = null;
                }
            }
        }

        public static void Reflected() {
            Nested.Generic(1.5);
            trace = null;
        }

        static void Reflect() {
            typeof(Program).GetMethod("Reflected").Invoke(null, null);
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int UseRelaxed() { return Relaxed.value; }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int UseOuter() { return Outer.value; }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Recurse(int depth) {
            return depth == 1 ? Stall() : Recurse(depth - 1) + 1;
        }

        static void Spin(ManualResetEvent started) {
            started.Set();
            for (int i = 0;; i++)
                int.Parse(i.ToString().Trim().PadLeft(12));
        }

        [DllImport("libc")]
        static extern void abort();

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Crash() {
            var held = new Nested();
            abort();
            GC.KeepAlive(held);
        }

        static string Answer(string request) {
            if (request == "trace") {
                Driver.Resident("a name longer than the kernel's, ü", Reflect);
                return trace;
            }
            if (request == "compile") {
                Driver.Resident("during", () => UseRelaxed());
                Driver.Resident("after", () => Strict.Run());
                Driver.Resident("nested", () => UseOuter());
            } else if (request == "recurse") {
                Driver.Resident("deep", () => Recurse(20000));
            } else if (request == "crash") {
                Crash();
            } else {
                var started = new ManualResetEvent(false);
                var spinner = new Thread(() => Spin(started)) { IsBackground = true };
                spinner.Start();
                started.WaitOne();
                return spinner.ManagedThreadId.ToString();
            }
            return "null";
        }

        static void Main() {
            Driver.Serve(Answer);
        }
    }
}
