/** The scheduling gate that holds a pod until its turn. */
export const GATE = 'bobbin.io/turn';

/** Bobbin's user agent, which the API server records as the manager of each field that it writes. */
export const MANAGER = 'bobbin';

// What users write.
export const QUEUE = 'bobbin.io/queue';
export const CLASS = 'bobbin.io/class';
export const APP = 'bobbin.io/app';
export const USER = 'bobbin.io/user';
export const NODE_POLICY = 'bobbin.io/node-policy';
export const GANG_SIZE = 'bobbin.io/gang-size';
/** As a gang's size: the one that the pod's owner declares. */
export const AUTO = 'auto';
export const GANG = 'bobbin.io/gang';
export const TOPOLOGY_REQUIRED = 'bobbin.io/topology-required';
export const TOPOLOGY_PREFERRED = 'bobbin.io/topology-preferred';
export const APP_MINIMUM = 'bobbin.io/app-minimum';
export const PREFER_NODES = 'bobbin.io/prefer-nodes';
export const TIME_LIMIT = 'bobbin.io/time-limit';

// What operators write, and the leader's answers.
export const MOVE_TO = 'bobbin.io/move-to';
export const MOVE_TO_ANSWER = 'bobbin.io/move-to-answer';
export const APP_PRIORITY = 'bobbin.io/app-priority';
export const APP_PRIORITY_ANSWER = 'bobbin.io/app-priority-answer';
export const OPERATOR_KEYS = [MOVE_TO, MOVE_TO_ANSWER, APP_PRIORITY, APP_PRIORITY_ANSWER] as const;
/** On each pod of an application that was moved or prioritized, as JSON. Its prefix is one that every guard knows. */
export const CHARGED_OVERRIDE = 'bobbin.io/charged-ruling';

// The stamps, written on the Binding.
export const CHARGED_QUEUE = 'bobbin.io/charged-queue';
export const CHARGED_CLASS = 'bobbin.io/charged-class';
export const CHARGED_USER = 'bobbin.io/charged-user';
export const CHARGED_APP = 'bobbin.io/charged-app';
export const CHARGED_PREEMPTIBLE = 'bobbin.io/charged-preemptible';
/** Only on the replacement of a pod that defragmentation moved. */
export const CHARGED_MOVED = 'bobbin.io/charged-moved';
export const STAMPS = [
  CHARGED_QUEUE,
  CHARGED_CLASS,
  CHARGED_USER,
  CHARGED_APP,
  CHARGED_PREEMPTIBLE,
  CHARGED_MOVED,
] as const;

/** What an opportunistic pod requested before the webhook shaped it. */
export const REQUESTS = 'bobbin.io/requests';
/** The pod's `activeDeadlineSeconds`, as a duration, where that came from its queue. */
export const QUEUE_TIME_LIMIT = 'bobbin.io/queue-time-limit';
/** What the webhook took from other schedulers' keys, and from where, as JSON. */
export const ADOPTED = 'bobbin.io/adopted';
/** Patched to make kube-scheduler try a refused pod again. */
export const WOKEN = 'bobbin.io/woken';
/** An eviction warning's deadline, in RFC 3339. */
export const EVICT_AT = 'bobbin.io/evict-at';
/** On a Job's pod whose finalizer Bobbin has removed for an eviction, and must put back if that is not made. */
export const UNTRACKED = 'bobbin.io/untracked';
/** On a Job that Bobbin has suspended, and will resume. */
export const HELD = 'bobbin.io/held';
/** On a replica's own pod: when it last began to take over, in RFC 3339. */
export const TOOK_OVER = 'bobbin.io/took-over';
/** On a node: the autoscalers' annotations that Bobbin put there, with commas between. */
export const PROTECTED = 'bobbin.io/protected';
