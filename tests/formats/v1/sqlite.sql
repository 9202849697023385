BEGIN TRANSACTION;
CREATE TABLE leveret_edges (
    parent_id text NOT NULL,
    child_id text NOT NULL,
    position integer NOT NULL,
    unchecked boolean NOT NULL,  -- the parent may end without knowing of this edge
    kind text NOT NULL,
    ending text,  -- NULL while open; the rest is copied from the parent with it
    parent_name text,
    value text,
    error text,
    failures text,
    PRIMARY KEY (parent_id, child_id, kind, position)
);
INSERT INTO "leveret_edges" VALUES('01a2b141-695d-752a-a87c-8804364ef097','01a2b141-695d-752a-a87c-88060453755b',0,0,'value','completed','tasks.echo','1',NULL,NULL);
INSERT INTO "leveret_edges" VALUES('01a2b141-695d-752a-a87c-880588e2957c','01a2b141-695d-752a-a87c-88060453755b',1,0,'value',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_edges" VALUES('01a2b141-696d-7245-9115-ce7e260f0e6f','01a2b141-696d-7245-9115-ce7f7c66c037',0,0,'value','failed','tasks.refuse',NULL,NULL,NULL);
INSERT INTO "leveret_edges" VALUES('01a2b141-73a8-708a-a924-70ec1f8ef07f','01a2b141-73ad-752d-b0a8-a50f34daabf0',0,0,'after',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE leveret_hints (name text PRIMARY KEY, count integer NOT NULL) WITHOUT ROWID;
INSERT INTO "leveret_hints" VALUES('control',3);
INSERT INTO "leveret_hints" VALUES('done',5);
INSERT INTO "leveret_hints" VALUES('work',17);
CREATE TABLE leveret_history (
    id text PRIMARY KEY,
    created_at real NOT NULL,
    scheduled_at real NOT NULL,
    started_at real,
    completed_at real NOT NULL,
    expires_at real,
    run_seconds real,
    priority integer NOT NULL,
    attempts integer NOT NULL,
    max_attempts integer NOT NULL,
    crashes integer NOT NULL DEFAULT 0,
    concurrency integer,
    rate_starts integer,
    rate_window integer,
    resolved boolean NOT NULL DEFAULT true,
    debounced boolean NOT NULL DEFAULT false,
    skipped boolean NOT NULL DEFAULT false,  -- for a parent's sake, whose requeue revives it
    flow_id text,
    status text NOT NULL,
    queue_name text NOT NULL,
    task_name text NOT NULL,
    module_path text NOT NULL,
    worker_id text,
    unique_key text,
    concurrency_key text,
    rate_key text,
    args text NOT NULL,
    kwargs text NOT NULL,
    extras text,
    result text,
    error text,
    failures text,
    progress text,
    state text
);
INSERT INTO "leveret_history" VALUES('01a2b141-6962-731e-b35a-995c111f11c1',1.79827018377811026573e+09,1.79827018377811026573e+09,NULL,1.79827018379155206678e+09,NULL,NULL,0,0,3,0,NULL,NULL,NULL,1,0,0,NULL,'cancelled','held','tasks.echo','tasks',NULL,NULL,NULL,NULL,'[3]','{}',NULL,NULL,'Cancelled on request.',NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b141-6965-72fb-9481-8427e84cabcc',1.79827018378203439714e+09,1.79827018378203439714e+09,NULL,1.79827018601688098909e+09,1.79827018378303432472e+09,NULL,0,0,3,0,NULL,NULL,NULL,1,0,0,NULL,'expired','held','tasks.echo','tasks',NULL,NULL,NULL,NULL,'[4]','{}',NULL,NULL,'Expired: it did not start within its ttl_seconds.',NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b141-6935-73ae-87d6-fc7cb755b9f1',1.79827018373442554469e+09,1.79827018373442554469e+09,1.79827018605043101309e+09,1.79827018607354116447e+09,NULL,3.4e-05,0,1,3,0,NULL,NULL,NULL,1,0,0,NULL,'completed','default','tasks.echo','tasks','host-5467-425b08',NULL,NULL,NULL,'[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]','{}',NULL,'{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b141-693d-70d3-b18b-a8fdd4560d82',1.79827018374198699e+09,1.79827018374198699e+09,1.79827018605043101309e+09,1.79827018607354116447e+09,NULL,4.3e-05,0,1,3,0,NULL,NULL,NULL,1,0,0,NULL,'completed','default','tasks.doubled','tasks','host-5467-425b08',NULL,NULL,NULL,'[{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"1.10"}}}]','{}',NULL,'{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"2.20"}}}',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b141-6947-72ee-b312-832c6a73dec3',1.79827018375157856935e+09,1.79827018375157856935e+09,1.79827018608804130557e+09,1.7982701860976409912e+09,NULL,3.4e-05,0,1,3,0,1,100,86400,1,0,0,NULL,'completed','default','tasks.guarded','tasks','host-5467-425b08','unique ["tasks.guarded", "used"]','concurrency ["tasks.guarded", ""]','rate/86400 ["tasks.guarded", "used"]','["used"]','{}',NULL,'"used"',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b141-695d-752a-a87c-8804364ef097',1.79827018377367401128e+09,1.79827018377367401128e+09,1.79827018608804130557e+09,1.7982701860976409912e+09,NULL,2.9e-05,0,1,3,0,NULL,NULL,NULL,1,0,0,'01a2b141-695d-752a-a87c-880364791b0d','completed','default','tasks.echo','tasks','host-5467-425b08',NULL,NULL,NULL,'[1]','{}',NULL,'1',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b141-696d-7245-9115-ce7e260f0e6f',1.79827018378928399086e+09,1.79827018609650683407e+09,1.79827018610132622722e+09,1.79827018610910677916e+09,NULL,1.74180999977124884026e-04,0,2,2,0,NULL,NULL,NULL,1,0,0,'01a2b141-696c-771d-927d-113e1562f8f5','failed','default','tasks.refuse','tasks','host-5467-425b08',NULL,NULL,NULL,'[]','{}',NULL,NULL,'ValueError: no','{"attempt":1,"kind":"error","at":1798270186.094665,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
{"attempt":2,"kind":"error","at":1798270186.108374,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
','{"count":1,"total":2,"message":"halfway"}',NULL);
INSERT INTO "leveret_history" VALUES('01a2b141-696d-7245-9115-ce7f7c66c037',1.79827018378928399086e+09,1.79827018378928399086e+09,NULL,1.79827018610910677916e+09,NULL,NULL,0,0,3,0,NULL,NULL,NULL,1,0,1,'01a2b141-696c-771d-927d-113e1562f8f5','cancelled','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,'[]','{}','{"inputs":0}',NULL,'Not run: the step tasks.refuse (01a2b141-696d-7245-9115-ce7e260f0e6f) ended failed.',NULL,NULL,NULL);
CREATE TABLE leveret_limits (
    key text PRIMARY KEY,
    capacity integer NOT NULL,
    starts text NOT NULL DEFAULT '[]',
    parked boolean NOT NULL DEFAULT false,  -- some task waits for it
    wake_at real,  -- when those may start; NULL until a permit comes back
    idle_at real NOT NULL
);
INSERT INTO "leveret_limits" VALUES('concurrency ["tasks.guarded", ""]',1,'[]',0,NULL,1.79827018608804130557e+09);
INSERT INTO "leveret_limits" VALUES('rate/86400 ["tasks.guarded", "used"]',100,'[[1798356816.0,2]]',0,NULL,1798356816.0);
CREATE TABLE leveret_live (
    id text PRIMARY KEY,
    token integer NOT NULL DEFAULT 0,  -- of the claim; 0 unless running
    created_at real NOT NULL,
    scheduled_at real NOT NULL,
    started_at real,
    expires_at real,
    priority integer NOT NULL,
    attempts integer NOT NULL DEFAULT 0,
    max_attempts integer NOT NULL,
    crashes integer NOT NULL DEFAULT 0,
    waiting integer NOT NULL DEFAULT 0,  -- open edges
    concurrency integer,
    rate_starts integer,
    rate_window integer,
    resolved boolean NOT NULL DEFAULT true,
    debounced boolean NOT NULL DEFAULT false,
    is_parent boolean NOT NULL DEFAULT false,
    cancel_requested boolean NOT NULL DEFAULT false,
    holds_key boolean DEFAULT true,  -- NULL once a debounced task has started
    flow_id text,
    stage text NOT NULL,
    queue_name text NOT NULL,
    task_name text NOT NULL,
    module_path text NOT NULL,
    worker_id text,
    unique_key text,
    concurrency_key text,
    rate_key text,
    parked_on text,  -- the key that it waits for
    args text NOT NULL,
    kwargs text NOT NULL,
    extras text,
    error text,
    failures text,
    progress text,
    state text
);
INSERT INTO "leveret_live" VALUES('01a2b141-6953-7051-bd81-e292f9441b20',0,1.79827018376952743527e+09,1.79827018621300578115e+09,1.79827018609295678133e+09,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','resumed','tasks.resume','tasks',NULL,NULL,NULL,NULL,NULL,'[]','{}',NULL,NULL,NULL,NULL,'{"page":7}');
INSERT INTO "leveret_live" VALUES('01a2b141-695d-752a-a87c-88060453755b',0,1.79827018377367401128e+09,1.79827018377367401128e+09,NULL,NULL,0,0,3,0,1,NULL,NULL,NULL,1,0,0,0,1,'01a2b141-695d-752a-a87c-880364791b0d','blocked','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[]','{}','{"inputs":[0,0]}',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-695d-752a-a87c-880588e2957c',0,1.79827018377367401128e+09,1.79827018377367401128e+09,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,1,0,1,'01a2b141-695d-752a-a87c-880364791b0d','ready','held','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[2]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-6968-75d3-b517-79c9a8740114',0,1.79827018378429484362e+09,7258118400.0,NULL,NULL,5,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'scheduled','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[5]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-736e-76a7-b7ce-edbfb48c2894',5586153232722009291,1.79827018635062050818e+09,1.79827018635062050818e+09,1.79827018636385822293e+09,NULL,0,1,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'running','lost','tasks.echo','tasks','dead',NULL,NULL,NULL,NULL,'[6]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-7390-7228-b3e2-65f81d4255e2',0,1.79827018638474822043e+09,1.79827018638474822043e+09,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','default','tasks.banned','tasks',NULL,NULL,NULL,NULL,NULL,'[]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-7398-7708-bccb-ac3c930a38f4',0,1.79827018639273476601e+09,1.79827018639273476601e+09,NULL,NULL,0,0,3,0,0,1,100,86400,1,0,0,0,1,NULL,'ready','default','tasks.guarded','tasks',NULL,'unique ["tasks.guarded", "waiting"]','concurrency ["tasks.guarded", ""]','rate/86400 ["tasks.guarded", "waiting"]',NULL,'["waiting"]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-739f-7239-9032-850ef924582b',0,1.79827018639941382405e+09,1.79827018639941382405e+09,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-73a8-708a-a924-70ec1f8ef07f',0,1.79827018640914845469e+09,1.79827018640914845469e+09,1.79827018643345308305e+09,NULL,0,1,3,0,0,NULL,NULL,NULL,1,0,1,0,1,NULL,'ready','pull:jobs/default','pull:jobs','',NULL,'job ["pull:jobs/default", "{\"\": \"first\"}"]',NULL,NULL,NULL,'[{"at":{"$type":"datetime","value":"2200-01-01T00:00:00+00:00"}}]','{"job_id":"first"}',NULL,NULL,NULL,NULL,'{"page":7}');
INSERT INTO "leveret_live" VALUES('01a2b141-73ad-752d-b0a8-a50f34daabf0',0,1.79827018641796755786e+09,1.79827018641796755786e+09,NULL,NULL,9,0,3,0,1,NULL,NULL,NULL,1,0,0,0,1,NULL,'blocked','pull:jobs/default','pull:jobs','',NULL,NULL,NULL,NULL,NULL,'[{"second":true}]','{"depends_on":["01a2b141-73a8-708a-a924-70ec1f8ef07f"]}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b141-73d7-74e2-98e8-cc38eada176f',0,1.79827018645584797858e+09,1.79827018645584797858e+09,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','pull:index/default','pull:index','',NULL,NULL,NULL,NULL,NULL,'[{"completed":"01a2b141-6935-73ae-87d6-fc7cb755b9f1","typed":"01a2b141-693d-70d3-b18b-a8fdd4560d82","limited":"01a2b141-6947-72ee-b312-832c6a73dec3","retrying":"01a2b141-6953-7051-bd81-e292f9441b20","chord":"01a2b141-695d-752a-a87c-88060453755b","cancelled":"01a2b141-6962-731e-b35a-995c111f11c1","expired":"01a2b141-6965-72fb-9481-8427e84cabcc","scheduled":"01a2b141-6968-75d3-b517-79c9a8740114","failed":"01a2b141-696d-7245-9115-ce7e260f0e6f","skipped":"01a2b141-696d-7245-9115-ce7f7c66c037","running":"01a2b141-736e-76a7-b7ce-edbfb48c2894","revoked":"01a2b141-7390-7228-b3e2-65f81d4255e2","unique":"01a2b141-7398-7708-bccb-ac3c930a38f4","pending":"01a2b141-739f-7239-9032-850ef924582b"}]','{}',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE leveret_locks (
    name text PRIMARY KEY,
    holder_id text NOT NULL,
    task_id text,
    token integer,
    expires_at real
);
CREATE TABLE leveret_migrations (version integer PRIMARY KEY, name text);
INSERT INTO "leveret_migrations" VALUES(1,'0001_initial');
CREATE TABLE leveret_paused (queue_name text PRIMARY KEY);
INSERT INTO "leveret_paused" VALUES('held');
INSERT INTO "leveret_paused" VALUES('resumed');
CREATE TABLE leveret_revocations (
    target text PRIMARY KEY,
    until real,
    once boolean NOT NULL,
    created_at real NOT NULL
);
INSERT INTO "leveret_revocations" VALUES('task:tasks.banned',NULL,0,1.79827018637426447864e+09);
CREATE TABLE leveret_schedules (
    task_name text PRIMARY KEY,
    rule text NOT NULL,
    watermark real NOT NULL,
    next_at real NOT NULL,
    last_at real,
    last_task_id text
);
INSERT INTO "leveret_schedules" VALUES('tasks.leap_day','0 0 29 2 * (Europe/Madrid)',1.79827018600913906103e+09,1835391600.0,NULL,NULL);
CREATE TABLE leveret_specs (name text PRIMARY KEY, spec text NOT NULL);
INSERT INTO "leveret_specs" VALUES('tasks.banned','{"name":"tasks.banned","module":"tasks","function":"banned","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{}}}');
INSERT INTO "leveret_specs" VALUES('tasks.doubled','{"name":"tasks.doubled","module":"tasks","function":"doubled","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["invoice"],"defaults":{}}}');
INSERT INTO "leveret_specs" VALUES('tasks.echo','{"name":"tasks.echo","module":"tasks","function":"echo","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["value"],"defaults":{}}}');
INSERT INTO "leveret_specs" VALUES('tasks.guarded','{"name":"tasks.guarded","module":"tasks","function":"guarded","aliases":[],"options":{"queue_name":"default","unique":"{key}","concurrency":1,"rate_limit":"100/d","rate_key":"{key}"},"parameters":{"positional":["key"],"defaults":{}}}');
INSERT INTO "leveret_specs" VALUES('tasks.leap_day','{"name":"tasks.leap_day","module":"tasks","function":"leap_day","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{}}}');
INSERT INTO "leveret_specs" VALUES('tasks.refuse','{"name":"tasks.refuse","module":"tasks","function":"refuse","aliases":[],"options":{"queue_name":"default","max_attempts":2},"parameters":{"positional":[],"defaults":{}}}');
INSERT INTO "leveret_specs" VALUES('tasks.resume','{"name":"tasks.resume","module":"tasks","function":"resume","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{}}}');
CREATE TABLE leveret_workers (
    id text PRIMARY KEY,
    host text NOT NULL,
    pid integer NOT NULL,
    queues text NOT NULL,
    tasks text NOT NULL,
    concurrency integer NOT NULL,
    lease real NOT NULL,
    started_at real NOT NULL,
    heartbeat_at real NOT NULL
);
INSERT INTO "leveret_workers" VALUES('host-5467-425b08','host',5467,'null','["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]',4,0.0,1.79827018472177076343e+09,1.79827018631053495408e+09);
INSERT INTO "leveret_workers" VALUES('dead','host',1,'null','["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]',1,0.001,1.79827018635685777657e+09,1.79827018635685777657e+09);
CREATE INDEX leveret_live_ready ON leveret_live (queue_name, -priority, scheduled_at, id)
    WHERE stage = 'ready';
CREATE INDEX leveret_live_parked ON leveret_live (parked_on, -priority, scheduled_at, id)
    WHERE parked_on IS NOT NULL;
CREATE INDEX leveret_live_scheduled ON leveret_live (scheduled_at) WHERE stage = 'scheduled';
CREATE INDEX leveret_live_unresolved ON leveret_live (task_name, module_path)
    WHERE stage = 'unresolved';
CREATE INDEX leveret_live_running ON leveret_live (worker_id) WHERE stage = 'running';
CREATE INDEX leveret_live_permits ON leveret_live (concurrency_key)
    WHERE token <> 0 AND concurrency_key IS NOT NULL;
CREATE UNIQUE INDEX leveret_live_unique ON leveret_live (unique_key, holds_key)
    WHERE unique_key IS NOT NULL;
CREATE INDEX leveret_live_expiry ON leveret_live (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX leveret_live_flow ON leveret_live (flow_id) WHERE flow_id IS NOT NULL;
CREATE INDEX leveret_history_ended ON leveret_history (status, completed_at);
CREATE INDEX leveret_history_flow ON leveret_history (flow_id) WHERE flow_id IS NOT NULL;
CREATE INDEX leveret_edges_child ON leveret_edges (child_id);
CREATE INDEX leveret_edges_unchecked ON leveret_edges (parent_id) WHERE unchecked;
CREATE INDEX leveret_limits_wake ON leveret_limits (wake_at) WHERE wake_at IS NOT NULL;
CREATE VIEW leveret_tasks AS
SELECT
    t.id, queue_name, task_name, module_path, args, kwargs,
    CASE stage WHEN 'running' THEN 'running' ELSE 'pending' END AS status,
    NULL AS result, error, attempts, max_attempts AS max_retries, priority, progress,
    datetime(created_at, 'unixepoch') AS created_at,
    datetime(scheduled_at, 'unixepoch') AS scheduled_at,
    datetime(t.started_at, 'unixepoch') AS started_at, NULL AS completed_at,
    datetime(w.heartbeat_at, 'unixepoch') AS last_heartbeat, worker_id
FROM leveret_live t LEFT JOIN leveret_workers w ON w.id = t.worker_id AND t.token <> 0
UNION ALL
SELECT
    id, queue_name, task_name, module_path, args, kwargs, status,
    result, error, attempts, max_attempts, priority, progress,
    datetime(created_at, 'unixepoch'), datetime(scheduled_at, 'unixepoch'),
    datetime(started_at, 'unixepoch'), datetime(completed_at, 'unixepoch'), NULL, worker_id
FROM leveret_history;
COMMIT;
