// Assembly-CSharp.dll: a game that knows nothing of its mods.
using System;
using System.Collections.Generic;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Serialization;
using System.Threading;
using UnityEngine;
using UnityEngine.Events;

namespace Game {
    // Does what the engine would: it keeps each object by a handle until that is destroyed.
    public static class Scene {
        const BindingFlags Private = BindingFlags.NonPublic | BindingFlags.Instance;
        static readonly FieldInfo pointer = typeof(UnityEngine.Object).GetField("m_CachedPtr", Private);

        public static T Spawn<T>(int nativeBytes = 64) where T : UnityEngine.Object {
            var made = (T)FormatterServices.GetUninitializedObject(typeof(T));
            IntPtr native = Allocate(nativeBytes);
            Marshal.WriteIntPtr(native, GCHandle.ToIntPtr(GCHandle.Alloc(made)));
            pointer.SetValue(made, native);
            return made;
        }

        public static T Destroy<T>(T victim) where T : UnityEngine.Object {
            var native = (IntPtr)pointer.GetValue(victim);
            GCHandle.FromIntPtr(Marshal.ReadIntPtr(native)).Free();
            Marshal.FreeHGlobal(native);
            pointer.SetValue(victim, IntPtr.Zero);
            return victim;
        }

        public static T Destroyed<T>() where T : UnityEngine.Object { return Destroy(Spawn<T>()); }

        public static IntPtr Allocate(int bytes) {
            IntPtr native = Marshal.AllocHGlobal(bytes);
            for (int i = 0; i < bytes; i += 4096)
                Marshal.WriteByte(native, i, 1);
            return native;
        }
    }

    public class Item { public byte[] data = new byte[1000]; }

    public class Enemy : MonoBehaviour {
        public Enemy target;
        public World world;
        public byte[] mesh;
    }

    public class Spawner : MonoBehaviour { public List<Enemy> spawned; }

    public class World {
        public readonly List<Item> items = new List<Item>();
        public readonly List<Enemy> enemies = new List<Enemy>();
        public readonly List<object> extensions = new List<object>();
        public readonly UnityEvent saved = new UnityEvent();
    }

    public class Server : MonoBehaviour {
        public World world;
        public static event Action Tick;
        public static readonly CancellationToken Stopping = new CancellationTokenSource().Token;

        // No static leads to the world, so a mod's is the shortest way there.
        public static World Start() {
            return Scene.Spawn<Server>().world = new World();
        }

        public static void Step(World world, string way) {
            switch (way) {
            case "items": world.items.Add(new Item()); break;
            case "enemies": world.enemies.Add(Scene.Destroyed<Enemy>()); break;
            case "stale": Scene.Spawn<Enemy>().target = Scene.Destroyed<Enemy>(); break;
            case "garbage": Scene.Destroyed<Enemy>(); break;
            case "spawners":
                var spawned = Scene.Spawn<Spawner>().spawned = new List<Enemy>();
                for (int i = 0; i < 10; i++)
                    spawned.Add(Scene.Destroyed<Enemy>());
                break;
            case "assets": Scene.Allocate(1 << 20); break;
            case "textures": Scene.Spawn<GameObject>(1 << 20); break;
            default: throw new ArgumentException(way);
            }
        }
    }
}
