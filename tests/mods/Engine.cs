// Stands in for UnityEngine.CoreModule.dll, with the few names that the tests need.
using System;
using System.Collections.Generic;

namespace UnityEngine {
    public class Object { IntPtr m_CachedPtr; }
    public class GameObject : Object { }
    public class Component : Object { }
    public class Behaviour : Component { }
    public class MonoBehaviour : Behaviour { }

    public static class Application {
        public static event Action quitting;
    }
}

namespace UnityEngine.Events {
    public delegate void UnityAction();

    class InvokableCall { public UnityAction Delegate; }
    class InvokableCallList { public List<InvokableCall> m_RuntimeCalls = new List<InvokableCall>(); }

    public class UnityEvent {
        readonly InvokableCallList m_Calls = new InvokableCallList();

        public void AddListener(UnityAction call) {
            m_Calls.m_RuntimeCalls.Add(new InvokableCall { Delegate = call });
        }
    }
}
