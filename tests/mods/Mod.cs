// Two mods: Shops is in the loader's list, and Quests is loaded from bytes and held by a handle.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using Game;
using UnityEngine;

#if SHOPS
namespace Shops {
#else
namespace Quests {
#endif
    class Listener {
        readonly byte[] state = new byte[1000];
        public void OnTick() { }
    }

    class Marker : MonoBehaviour {
        public void OnTick() { }
    }

    // Unity's own hash codes need the engine.
    class Same : IEqualityComparer<object> {
        public new bool Equals(object a, object b) { return a == b; }
        public int GetHashCode(object a) { return RuntimeHelpers.GetHashCode(a); }
    }

    class Visit { public GameObject place; }

    public class Main : Loader.Plugin {
        static readonly List<Item> seen = new List<Item>();
        static readonly List<Enemy> killed = new List<Enemy>();
        static readonly Dictionary<GameObject, int> scores = new Dictionary<GameObject, int>(new Same());
        static readonly List<WeakReference> watched = new List<WeakReference>();
        static readonly ConditionalWeakTable<Item, byte[]> notes = new ConditionalWeakTable<Item, byte[]>();
        static int noted;
        static World knownWorld;
        static Enemy last, boss;

        readonly Dictionary<int, byte[]> log = new Dictionary<int, byte[]>();
        readonly Library.Store store = new Library.Store();
        readonly List<Visit> visits = new List<Visit>();
        readonly HashSet<Enemy> marked = new HashSet<Enemy>(new Same());

        static void OnTick() { }

        static Action Remember(GameObject place) { return () => GC.KeepAlive(place); }

        public override void Step(World world, string way) {
            switch (way) {
            case "log": log[log.Count] = new byte[1000]; break;
            case "items": seen.Add(new Item()); break;
            case "store": store.pages.Add(new byte[1000]); break;
            case "subscribe": Server.Tick += new Listener().OnTick; break;
            case "handlers": Server.Tick += new Action(OnTick); break;
            case "quitting": Application.quitting += new Listener().OnTick; break;
            case "extend": world.extensions.Add(new Listener()); break;
            case "timers": new Timer(_ => { }, new byte[1000], 10000000, 10000000); break;
            case "tokens": Server.Stopping.Register(_ => { }, new byte[1000]); break;
            case "attach": notes.Add(world.items[noted++], new byte[1000]); break;
            case "world": knownWorld = world; break;
            case "share": seen.Add(world.items[seen.Count % world.items.Count]); break;

            case "killed": killed.Add(Scene.Destroyed<Enemy>()); break;
            case "scores": scores[Scene.Destroyed<GameObject>()] = 1; break;
            case "markers": Server.Tick += Scene.Destroyed<Marker>().OnTick; break;
            case "listeners": world.saved.AddListener(Scene.Destroyed<Marker>().OnTick); break;
            case "closures": Server.Tick += Remember(Scene.Destroyed<GameObject>()); break;
            case "visits": visits.Add(new Visit { place = Scene.Destroyed<GameObject>() }); break;
            case "watched": watched.Add(new WeakReference(Scene.Destroyed<Enemy>())); break;
            case "living": killed.Add(Scene.Spawn<Enemy>()); break;
            case "twice":
                killed.Add(Scene.Destroyed<Enemy>());
                marked.Add(killed[killed.Count - 1]);
                break;
            case "chain":
                var next = Scene.Destroyed<Enemy>();
                next.target = last;
                next.world = world;
                last = next;
                break;
            case "boss":
                boss = Scene.Destroyed<Enemy>();
                boss.mesh = new byte[40 << 20];
                break;
            default: throw new ArgumentException(way);
            }
        }
    }
}
