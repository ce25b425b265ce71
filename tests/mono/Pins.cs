// Objects that are pinned in each way, and stores from old objects to young ones. Each request
// answers with the addresses of what it made.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Pins {
    struct Young { public byte value; }
    struct Old { public byte value; }
    struct Large { public byte value; }
    struct Interior { public byte value; }
    struct Packet { public byte value; }
    class InSlot { }
    class InRegister { public int uses; }
    class Unpinned { }
    class Popular { }
    class Child { }
    // Each is alone in its size class, so no neighbour dirties its card.
    unsafe struct Padding { public fixed byte bytes[1500]; }
    class Parent { public Child unused, child; public Padding padding; }
    class Careless { public Child unused, child; public Padding one, two; }

    static class Program {
        static readonly List<object> kept = new List<object>();
        static Parent parent;
        static Careless careless;
        static Child[] children;
        static Popular[] admirers;
        static Old[] old;
        static object[] reachable;
        static object ballast;
        static string inSlot, inRegister, interior;

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Escape<T>(ref T variable) { }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void HoldInSlot() {
            var held = new InSlot();
            Escape(ref held);
            inSlot = Driver.Hex(held);
            Driver.Block();
            Escape(ref held);
        }

        // Much use makes the JIT keep the variable in a callee-saved register.
        [MethodImpl(MethodImplOptions.NoInlining)]
        static void HoldInRegister() {
            var held = new InRegister();
            inRegister = Driver.Hex(held);
            for (;;) {
                held.uses++;
                Driver.Block();
                held.uses++;
            }
        }

        static long insideAddress;
        static object untilHeld;

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void HoldInside() {
            long pointer = insideAddress;
            Escape(ref pointer);
            Driver.Block();
            Escape(ref pointer);
        }

        static string Pin(object target) {
            GCHandle.Alloc(target, GCHandleType.Pinned);
            return Driver.Hex(target);
        }

        static string PinEachWay() {
            Driver.Resident("slot holder", HoldInSlot);
            Driver.Resident("register holder", HoldInRegister);
            untilHeld = new Interior[200];
            interior = Driver.Hex(untilHeld);
            insideAddress = Driver.AddressOf(untilHeld) + 32 + 101;
            Driver.Resident("interior holder", HoldInside);
            untilHeld = null;
            kept.Add(new Unpinned());
            return Driver.Json("young", Pin(new Young[100]), "old", Pin(old), "large",
                               Pin(new Large[100000]), "slot", inSlot, "register", inRegister,
                               "interior", interior);
        }

        static string Store() {
            parent.child = new Child();
            children[3000] = new Child();
            return Driver.Json("parent", Driver.Hex(parent), "child", Driver.Hex(parent.child),
                               "array", Driver.Hex(children),
                               "element", Driver.Hex(children[3000]));
        }

        static unsafe string StoreWithoutBarrier() {
            var child = new Child();
            *(long*)(Driver.AddressOf(careless) + 24) = Driver.AddressOf(child);
            return Driver.Json("parent", Driver.Hex(careless), "child", Driver.Hex(child));
        }

        // A pinned object that many old ones refer to is cemented, and outlasts its pin.
        static string Cement() {
            var popular = new Popular();
            Escape(ref popular);
            for (int i = 0; i < admirers.Length; i++)
                admirers[i] = popular;
            GC.Collect(0);
            GC.Collect(0);
            return Driver.Json("popular", Driver.Hex(popular));
        }

        // The gaps that the garbage leaves are too small for the collector to use.
        static string Fragment() {
            for (int i = 0; i < 9000; i++) {
                Pin(new Packet[32]);
                untilHeld = new byte[224];
            }
            untilHeld = null;
            return Driver.Json("count", 9000, "bytes", 9000 * 64);
        }

        // The marker notes a reference to the nursery in the mod-union table.
        static string StorePinned() {
            var pinned = new Young[1];
            reachable[2000] = pinned;
            return Driver.Json("array", Driver.Hex(reachable), "young", Pin(pinned));
        }

        // Stops as soon as a major collection begins, so that a concurrent one stays unfinished.
        static string Grow() {
            for (int majors = GC.CollectionCount(1); GC.CollectionCount(1) == majors;)
                ballast = new Large[1 << 16];
            return "null";
        }

        static string Answer(string request) {
            switch (request) {
            case "pin": return PinEachWay();
            case "store": return Store();
            case "store without barrier": return StoreWithoutBarrier();
            case "cement": return Cement();
            case "store pinned": return StorePinned();
            case "grow": return Grow();
            default: return Fragment();
            }
        }

        static void Main() {
            Driver.Isolated(() => {
                parent = new Parent();
                careless = new Careless();
                children = new Child[4000];
                admirers = new Popular[20000];
                old = new Old[100];
                reachable = new object[4000];
                return null;
            });
            Driver.Serve(Answer);
        }
    }
}
