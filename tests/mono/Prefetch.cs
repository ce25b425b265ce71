// Changes what pinspect learns before its pause. "swap" frees its large arrays and makes others of
// the same size and another class. "step" makes each of many threads hold an object of another class.
using System;
using System.Collections.Generic;
using System.Threading;

struct Before { public long value; }
struct After { public long value; }
class FirstHeld { }
class SecondHeld { }

static class Prefetch {
    const int Arrays = 50, Threads = 150, Depth = 3;
    static readonly Array[] arrays = new Array[Arrays];
    static readonly ManualResetEvent stepped = new ManualResetEvent(false), never = new ManualResetEvent(false);
    static readonly CountdownEvent first = new CountdownEvent(Threads), second = new CountdownEvent(Threads);

    static void HoldSecond(int depth) {
        var held = new SecondHeld();
        if (depth > 1) {
            HoldSecond(depth - 1);
        } else {
            second.Signal();
            never.WaitOne();
        }
        GC.KeepAlive(held);
    }

    static void HoldFirst() {
        var held = new FirstHeld();
        first.Signal();
        stepped.WaitOne();
        HoldSecond(Depth);
        GC.KeepAlive(held);
    }

    static string Obey(string request) {
        var addresses = new HashSet<long>();
        int reused = 0;
        if (request == "step") {
            stepped.Set();
            second.Wait();
        } else if (request == "swap") {
            Driver.Isolated(() => {
                foreach (Array array in arrays) addresses.Add(Driver.AddressOf(array));
                // The last one keeps their section, so that the new ones take the same places.
                Array.Clear(arrays, 0, Arrays - 1);
                return null;
            });
            GC.Collect();
            for (int i = 0; i < Arrays - 1; i++)
                if (addresses.Contains(Driver.AddressOf(arrays[i] = new After[1100]))) reused++;
        }
        return Driver.Json("reused", reused);
    }

    static void Main() {
        Driver.Isolated(() => {
            for (int i = 0; i < Arrays; i++) arrays[i] = new Before[1100];
            return null;
        });
        for (int i = 0; i < Threads; i++)
            new Thread(HoldFirst, 512 << 10) { IsBackground = true }.Start();
        first.Wait();
        Driver.Serve(Obey);
    }
}
