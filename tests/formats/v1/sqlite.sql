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
INSERT INTO "leveret_edges" VALUES('01a2b20d-2fed-715c-a41e-adae7a66af6d','01a2b20d-2fed-715c-a41e-adb0d7e84712',0,0,'value','completed','tasks.echo','1',NULL,NULL);
INSERT INTO "leveret_edges" VALUES('01a2b20d-2fed-715c-a41e-adaf1a77e0bb','01a2b20d-2fed-715c-a41e-adb0d7e84712',1,0,'value',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_edges" VALUES('01a2b20d-2ff0-738e-8c7f-40edd0bbbcf7','01a2b20d-2ff0-738e-8c7f-40ee3feacfc7',0,0,'value','failed','tasks.refuse',NULL,NULL,NULL);
INSERT INTO "leveret_edges" VALUES('01a2b20d-348f-7585-b2a2-ad94ade7cede','01a2b20d-3490-77b3-9fb8-2690dcc1fdaa',0,0,'after',NULL,NULL,NULL,NULL,NULL);
CREATE TABLE leveret_hints (name text PRIMARY KEY, count integer NOT NULL) WITHOUT ROWID;
INSERT INTO "leveret_hints" VALUES('control',3);
INSERT INTO "leveret_hints" VALUES('done',6);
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
INSERT INTO "leveret_history" VALUES('01a2b20d-2fee-75e7-89b3-9016e236aa2c',1.79828353841476750374e+09,1.79828353841476750374e+09,NULL,1.79828353841763091082e+09,NULL,NULL,0,0,3,0,NULL,NULL,NULL,1,0,0,NULL,'cancelled','held','tasks.echo','tasks',NULL,NULL,NULL,NULL,'[3]','{}',NULL,NULL,'Cancelled on request.',NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b20d-2fef-758f-a81a-9cdc80260605',1.79828353841547632216e+09,1.79828353841547632216e+09,NULL,1.79828353948664402964e+09,1.79828353841647624973e+09,NULL,0,0,3,0,NULL,NULL,NULL,1,0,0,NULL,'expired','held','tasks.echo','tasks',NULL,NULL,NULL,NULL,'[4]','{}',NULL,NULL,'Expired: it did not start within its ttl_seconds.',NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b20d-2fe9-7600-8c9c-2ae8fca0e0e9',1.79828353840934467315e+09,1.79828353840934467315e+09,1.79828353949473094945e+09,1.79828353950034809105e+09,NULL,2.2e-05,0,1,3,0,NULL,NULL,NULL,1,0,0,NULL,'completed','default','tasks.echo','tasks','host-30782-b835f1',NULL,NULL,NULL,'[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]','{}',NULL,'{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b20d-2feb-7474-b05a-a2546622c5dd',1798283538.41152,1798283538.41152,1.79828353950331664085e+09,1.79828353950779247288e+09,NULL,3.0e-05,0,1,3,0,1,100,86400,1,0,0,NULL,'completed','default','tasks.guarded','tasks','host-30782-b835f1','unique ["tasks.guarded", "used"]','concurrency ["tasks.guarded", ""]','rate/86400 ["tasks.guarded", "used"]','["used"]','{}',NULL,'"used"',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b20d-2fed-715c-a41e-adae7a66af6d',1798283538.41379,1798283538.41379,1.79828353950331664085e+09,1.79828353950779247288e+09,NULL,3.4e-05,0,1,3,0,NULL,NULL,NULL,1,0,0,'01a2b20d-2fed-715c-a41e-adad31faffec','completed','default','tasks.echo','tasks','host-30782-b835f1',NULL,NULL,NULL,'[1]','{}',NULL,'1',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b20d-2fea-7338-b0a2-00f3f023e2cf',1.79828353841067576411e+09,1.79828353841067576411e+09,1.79828353950331664085e+09,1.79828353951203346247e+09,NULL,3.5e-05,0,1,3,0,NULL,NULL,NULL,1,0,0,NULL,'completed','default','tasks.doubled','tasks','host-30782-b835f1',NULL,NULL,NULL,'[{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"1.10"}}}]','{}',NULL,'{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"2.20"}}}',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_history" VALUES('01a2b20d-2ff0-738e-8c7f-40edd0bbbcf7',1.79828353841701149944e+09,1.79828353951526856424e+09,1798283539.51664,1.79828353952323722838e+09,NULL,9.35589996515773236751e-05,0,2,2,0,NULL,NULL,NULL,1,0,0,'01a2b20d-2ff0-738e-8c7f-40ec2eb77f6c','failed','default','tasks.refuse','tasks','host-30782-b835f1',NULL,NULL,NULL,'[]','{}',NULL,NULL,'ValueError: no','{"attempt":1,"kind":"error","at":1798283539.51441,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
{"attempt":2,"kind":"error","at":1798283539.5220075,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
','{"count":1,"total":2,"message":"halfway"}',NULL);
INSERT INTO "leveret_history" VALUES('01a2b20d-2ff0-738e-8c7f-40ee3feacfc7',1.79828353841701149944e+09,1.79828353841701149944e+09,NULL,1.79828353952323722838e+09,NULL,NULL,0,0,3,0,NULL,NULL,NULL,1,0,1,'01a2b20d-2ff0-738e-8c7f-40ec2eb77f6c','cancelled','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,'[]','{}','{"inputs":0}',NULL,'Not run: the step tasks.refuse (01a2b20d-2ff0-738e-8c7f-40edd0bbbcf7) ended failed.',NULL,NULL,NULL);
CREATE TABLE leveret_limits (
    key text PRIMARY KEY,
    capacity integer NOT NULL,
    starts text NOT NULL DEFAULT '[]',
    parked boolean NOT NULL DEFAULT false,  -- some task waits for it
    wake_at real,  -- when those may start; NULL until a permit comes back
    idle_at real NOT NULL
);
INSERT INTO "leveret_limits" VALUES('concurrency ["tasks.guarded", ""]',1,'[]',0,NULL,1.79828353950331664085e+09);
INSERT INTO "leveret_limits" VALUES('rate/86400 ["tasks.guarded", "used"]',100,'[[1798370208.0,2]]',0,NULL,1798370208.0);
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
INSERT INTO "leveret_live" VALUES('01a2b20d-2fec-76a2-8f1c-120d2c768dbc',0,1.79828353841290187837e+09,1.79828353952545022965e+09,1.79828353950331664085e+09,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','resumed','tasks.resume','tasks',NULL,NULL,NULL,NULL,NULL,'[]','{}',NULL,NULL,NULL,NULL,'{"page":7}');
INSERT INTO "leveret_live" VALUES('01a2b20d-2fed-715c-a41e-adb0d7e84712',0,1798283538.41379,1798283538.41379,NULL,NULL,0,0,3,0,1,NULL,NULL,NULL,1,0,0,0,1,'01a2b20d-2fed-715c-a41e-adad31faffec','blocked','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[]','{}','{"inputs":[0,0]}',NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-2fed-715c-a41e-adaf1a77e0bb',0,1798283538.41379,1798283538.41379,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,1,0,1,'01a2b20d-2fed-715c-a41e-adad31faffec','ready','held','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[2]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-2ff0-738e-8c7f-40eb6da821af',0,1.79828353841622328758e+09,7258118400.0,NULL,NULL,5,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'scheduled','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[5]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-3487-7058-9b3a-484947f00b2e',277846154702017778,1.79828353959135055543e+09,1.79828353959135055543e+09,1.79828353959476971621e+09,NULL,0,1,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'running','lost','tasks.echo','tasks','dead',NULL,NULL,NULL,NULL,'[6]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-348d-76b5-a7cf-86be9065965a',0,1.79828353959726548196e+09,1.79828353959726548196e+09,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','default','tasks.banned','tasks',NULL,NULL,NULL,NULL,NULL,'[]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-348e-7659-8221-ed76381d47ba',0,1.79828353959812164302e+09,1.79828353959812164302e+09,NULL,NULL,0,0,3,0,0,1,100,86400,1,0,0,0,1,NULL,'ready','default','tasks.guarded','tasks',NULL,'unique ["tasks.guarded", "waiting"]','concurrency ["tasks.guarded", ""]','rate/86400 ["tasks.guarded", "waiting"]',NULL,'["waiting"]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-348f-7585-b2a2-ad937719ecfd',0,1.79828353959916305542e+09,1.79828353959916305542e+09,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','default','tasks.echo','tasks',NULL,NULL,NULL,NULL,NULL,'[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]','{}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-348f-7585-b2a2-ad94ade7cede',0,1.79828353960014700888e+09,1.79828353960014700888e+09,1.7982835396027317047e+09,NULL,0,1,3,0,0,NULL,NULL,NULL,1,0,1,0,1,NULL,'ready','pull:jobs/default','pull:jobs','',NULL,'job ["pull:jobs/default", "{\"\": \"first\"}"]',NULL,NULL,NULL,'[{"at":{"$type":"datetime","value":"2200-01-01T00:00:00+00:00"}}]','{"job_id":"first"}',NULL,NULL,NULL,NULL,'{"page":7}');
INSERT INTO "leveret_live" VALUES('01a2b20d-3490-77b3-9fb8-2690dcc1fdaa',0,1.79828353960123157504e+09,1.79828353960123157504e+09,NULL,NULL,9,0,3,0,1,NULL,NULL,NULL,1,0,0,0,1,NULL,'blocked','pull:jobs/default','pull:jobs','',NULL,NULL,NULL,NULL,NULL,'[{"second":true}]','{"depends_on":["01a2b20d-348f-7585-b2a2-ad94ade7cede"]}',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "leveret_live" VALUES('01a2b20d-3495-72e3-804d-f865478e9b64',0,1.79828353960597348212e+09,1.79828353960597348212e+09,NULL,NULL,0,0,3,0,0,NULL,NULL,NULL,1,0,0,0,1,NULL,'ready','pull:index/default','pull:index','',NULL,NULL,NULL,NULL,NULL,'[{"completed":"01a2b20d-2fe9-7600-8c9c-2ae8fca0e0e9","typed":"01a2b20d-2fea-7338-b0a2-00f3f023e2cf","limited":"01a2b20d-2feb-7474-b05a-a2546622c5dd","retrying":"01a2b20d-2fec-76a2-8f1c-120d2c768dbc","chord":"01a2b20d-2fed-715c-a41e-adb0d7e84712","cancelled":"01a2b20d-2fee-75e7-89b3-9016e236aa2c","expired":"01a2b20d-2fef-758f-a81a-9cdc80260605","scheduled":"01a2b20d-2ff0-738e-8c7f-40eb6da821af","failed":"01a2b20d-2ff0-738e-8c7f-40edd0bbbcf7","skipped":"01a2b20d-2ff0-738e-8c7f-40ee3feacfc7","running":"01a2b20d-3487-7058-9b3a-484947f00b2e","revoked":"01a2b20d-348d-76b5-a7cf-86be9065965a","unique":"01a2b20d-348e-7659-8221-ed76381d47ba","pending":"01a2b20d-348f-7585-b2a2-ad937719ecfd"}]','{}',NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "leveret_revocations" VALUES('task:tasks.banned',NULL,0,1.79828353959636521339e+09);
CREATE TABLE leveret_schedules (
    task_name text PRIMARY KEY,
    rule text NOT NULL,
    watermark real NOT NULL,
    next_at real NOT NULL,
    last_at real,
    last_task_id text
);
INSERT INTO "leveret_schedules" VALUES('tasks.leap_day','0 0 29 2 * (Europe/Madrid)',1.79828353948470306394e+09,1835391600.0,NULL,NULL);
CREATE TABLE leveret_specs (name text PRIMARY KEY, spec text NOT NULL);
INSERT INTO "leveret_specs" VALUES('tasks.banned','{"name":"tasks.banned","module":"tasks","function":"banned","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
INSERT INTO "leveret_specs" VALUES('tasks.doubled','{"name":"tasks.doubled","module":"tasks","function":"doubled","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["invoice"],"defaults":{},"look_alikes":[]}}');
INSERT INTO "leveret_specs" VALUES('tasks.echo','{"name":"tasks.echo","module":"tasks","function":"echo","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["value"],"defaults":{},"look_alikes":[]}}');
INSERT INTO "leveret_specs" VALUES('tasks.guarded','{"name":"tasks.guarded","module":"tasks","function":"guarded","aliases":[],"options":{"queue_name":"default","unique":"{key}","concurrency":1,"rate_limit":"100/d","rate_key":"{key}"},"parameters":{"positional":["key"],"defaults":{},"look_alikes":[]}}');
INSERT INTO "leveret_specs" VALUES('tasks.leap_day','{"name":"tasks.leap_day","module":"tasks","function":"leap_day","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
INSERT INTO "leveret_specs" VALUES('tasks.refuse','{"name":"tasks.refuse","module":"tasks","function":"refuse","aliases":[],"options":{"queue_name":"default","max_attempts":2},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
INSERT INTO "leveret_specs" VALUES('tasks.resume','{"name":"tasks.resume","module":"tasks","function":"resume","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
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
INSERT INTO "leveret_workers" VALUES('host-30782-b835f1','host',30782,'null','["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]',4,0.0,1.79828353877971291539e+09,1.79828353957498240467e+09);
INSERT INTO "leveret_workers" VALUES('dead','host',1,'null','["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]',1,0.001,1.79828353959298276902e+09,1.79828353959298276902e+09);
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
