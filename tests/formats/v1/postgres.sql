SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.leveret_enqueue(task_name text, args jsonb DEFAULT '[]'::jsonb, kwargs jsonb DEFAULT '{}'::jsonb, options jsonb DEFAULT '{}'::jsonb) RETURNS uuid
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$
DECLARE
    moment float8 := date_part('epoch', clock_timestamp());
    -- A version 7 UUID: milliseconds, the version, and then the tail of a random one.
    new_id uuid := lpad(to_hex(floor(moment * 1000)::bigint), 12, '0') || '7'
        || substr(replace(gen_random_uuid()::text, '-', ''), 14);
    problem text := CASE
        WHEN coalesce(btrim(task_name), '') = '' OR length(task_name) > 500
            THEN 'task_name must have 1 to 500 characters'
        WHEN jsonb_typeof(args) IS DISTINCT FROM 'array' THEN 'args must be a JSON array'
        WHEN jsonb_typeof(kwargs) IS DISTINCT FROM 'object' THEN 'kwargs must be a JSON object'
        WHEN jsonb_typeof(options) IS DISTINCT FROM 'object' THEN 'options must be a JSON object'
        WHEN octet_length(args::text) + octet_length(kwargs::text) > 4 * 1024 * 1024
            THEN 'the arguments are over the limit of 4 MiB'
    END;
BEGIN
    IF problem IS NOT NULL THEN
        RAISE EXCEPTION 'leveret_enqueue: %', problem USING ERRCODE = 'invalid_parameter_value';
    END IF;
    INSERT INTO leveret_live (
        id, created_at, scheduled_at, priority, max_attempts, resolved, stage, queue_name,
        task_name, module_path, args, kwargs, extras
    ) VALUES (
        new_id, moment, moment, 0, 3, false, 'unresolved',
        coalesce(options ->> 'queue_name', 'default'), task_name, '', args::text, kwargs::text,
        jsonb_build_object('unchecked', true, 'options', options)::text
    );
    PERFORM pg_notify('leveret', 'work');
    RETURN new_id;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.leveret_edges (
    parent_id uuid NOT NULL,
    child_id uuid NOT NULL,
    "position" integer NOT NULL,
    unchecked boolean NOT NULL,
    kind text NOT NULL COLLATE pg_catalog."C",
    ending text COLLATE pg_catalog."C",
    parent_name text,
    value text,
    error text,
    failures text
);
CREATE TABLE public.leveret_history (
    id uuid NOT NULL,
    created_at double precision NOT NULL,
    scheduled_at double precision NOT NULL,
    started_at double precision,
    completed_at double precision NOT NULL,
    expires_at double precision,
    run_seconds double precision,
    priority integer NOT NULL,
    attempts integer NOT NULL,
    max_attempts integer NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    concurrency integer,
    rate_starts integer,
    rate_window integer,
    resolved boolean DEFAULT true NOT NULL,
    debounced boolean DEFAULT false NOT NULL,
    skipped boolean DEFAULT false NOT NULL,
    flow_id uuid,
    status text NOT NULL COLLATE pg_catalog."C",
    queue_name text NOT NULL COLLATE pg_catalog."C",
    task_name text NOT NULL COLLATE pg_catalog."C",
    module_path text NOT NULL COLLATE pg_catalog."C",
    worker_id text COLLATE pg_catalog."C",
    unique_key text COLLATE pg_catalog."C",
    concurrency_key text COLLATE pg_catalog."C",
    rate_key text COLLATE pg_catalog."C",
    args text NOT NULL,
    kwargs text NOT NULL,
    extras text,
    result text,
    error text,
    failures text,
    progress text,
    state text
);
CREATE TABLE public.leveret_limits (
    key text NOT NULL COLLATE pg_catalog."C",
    capacity integer NOT NULL,
    starts text DEFAULT '[]'::text NOT NULL,
    parked boolean DEFAULT false NOT NULL,
    wake_at double precision,
    idle_at double precision NOT NULL
);
CREATE TABLE public.leveret_live (
    id uuid NOT NULL,
    token bigint DEFAULT 0 NOT NULL,
    created_at double precision NOT NULL,
    scheduled_at double precision NOT NULL,
    started_at double precision,
    expires_at double precision,
    priority integer NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    max_attempts integer NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    waiting integer DEFAULT 0 NOT NULL,
    concurrency integer,
    rate_starts integer,
    rate_window integer,
    resolved boolean DEFAULT true NOT NULL,
    debounced boolean DEFAULT false NOT NULL,
    is_parent boolean DEFAULT false NOT NULL,
    cancel_requested boolean DEFAULT false NOT NULL,
    holds_key boolean DEFAULT true,
    flow_id uuid,
    stage text NOT NULL COLLATE pg_catalog."C",
    queue_name text NOT NULL COLLATE pg_catalog."C",
    task_name text NOT NULL COLLATE pg_catalog."C",
    module_path text NOT NULL COLLATE pg_catalog."C",
    worker_id text COLLATE pg_catalog."C",
    unique_key text COLLATE pg_catalog."C",
    concurrency_key text COLLATE pg_catalog."C",
    rate_key text COLLATE pg_catalog."C",
    parked_on text COLLATE pg_catalog."C",
    args text NOT NULL,
    kwargs text NOT NULL,
    extras text,
    error text,
    failures text,
    progress text,
    state text
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_threshold='5000', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');
CREATE TABLE public.leveret_locks (
    name text NOT NULL COLLATE pg_catalog."C",
    holder_id text NOT NULL,
    task_id uuid,
    token bigint,
    expires_at double precision
);
CREATE TABLE public.leveret_migrations (
    version integer NOT NULL,
    name text
);
CREATE TABLE public.leveret_paused (
    queue_name text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.leveret_revocations (
    target text NOT NULL COLLATE pg_catalog."C",
    until double precision,
    once boolean NOT NULL,
    created_at double precision NOT NULL
);
CREATE TABLE public.leveret_schedules (
    task_name text NOT NULL COLLATE pg_catalog."C",
    rule text NOT NULL,
    watermark double precision NOT NULL,
    next_at double precision NOT NULL,
    last_at double precision,
    last_task_id uuid
);
CREATE TABLE public.leveret_specs (
    name text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL
);
CREATE TABLE public.leveret_workers (
    id text NOT NULL COLLATE pg_catalog."C",
    host text NOT NULL,
    pid integer NOT NULL,
    queues text NOT NULL,
    tasks text NOT NULL,
    concurrency integer NOT NULL,
    lease double precision NOT NULL,
    started_at double precision NOT NULL,
    heartbeat_at double precision NOT NULL
);
CREATE VIEW public.leveret_tasks AS
 SELECT t.id,
    t.queue_name,
    t.task_name,
    t.module_path,
    (t.args)::json AS args,
    (t.kwargs)::json AS kwargs,
        CASE t.stage
            WHEN 'running'::text THEN 'running'::text
            ELSE 'pending'::text
        END AS status,
    NULL::text AS result,
    t.error,
    t.attempts,
    t.max_attempts AS max_retries,
    t.priority,
    (t.progress)::json AS progress,
    to_timestamp(t.created_at) AS created_at,
    to_timestamp(t.scheduled_at) AS scheduled_at,
    to_timestamp(t.started_at) AS started_at,
    NULL::timestamp with time zone AS completed_at,
    to_timestamp(w.heartbeat_at) AS last_heartbeat,
    t.worker_id
   FROM (public.leveret_live t
     LEFT JOIN public.leveret_workers w ON (((w.id = t.worker_id) AND (t.token <> 0))))
UNION ALL
 SELECT leveret_history.id,
    leveret_history.queue_name,
    leveret_history.task_name,
    leveret_history.module_path,
    (leveret_history.args)::json AS args,
    (leveret_history.kwargs)::json AS kwargs,
    leveret_history.status,
    leveret_history.result,
    leveret_history.error,
    leveret_history.attempts,
    leveret_history.max_attempts AS max_retries,
    leveret_history.priority,
    (leveret_history.progress)::json AS progress,
    to_timestamp(leveret_history.created_at) AS created_at,
    to_timestamp(leveret_history.scheduled_at) AS scheduled_at,
    to_timestamp(leveret_history.started_at) AS started_at,
    to_timestamp(leveret_history.completed_at) AS completed_at,
    NULL::timestamp with time zone AS last_heartbeat,
    leveret_history.worker_id
   FROM public.leveret_history;
INSERT INTO public.leveret_edges VALUES ('01a2b141-7a50-718b-a689-e11b7e8be702', '01a2b141-7a50-718b-a689-e11c3b1a13fc', 1, false, 'value', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_edges VALUES ('01a2b141-7a50-718b-a689-e11a57d89e1f', '01a2b141-7a50-718b-a689-e11c3b1a13fc', 0, false, 'value', 'completed', 'tasks.echo', '1', NULL, NULL);
INSERT INTO public.leveret_edges VALUES ('01a2b141-7a57-73ae-b046-fd0783134d54', '01a2b141-7a57-73ae-b046-fd0836f6cfef', 0, false, 'value', 'failed', 'tasks.refuse', NULL, NULL, NULL);
INSERT INTO public.leveret_edges VALUES ('01a2b141-8542-70ec-bb9c-0f882ef0206f', '01a2b141-8543-749a-a3aa-7f930a42aaf2', 0, false, 'after', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a53-7100-9f7d-dd5eb9f4bee8', 1798270188.115895, 1798270188.115895, NULL, 1798270188.122977, NULL, NULL, 0, 0, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'cancelled', 'held', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, '[3]', '{}', NULL, NULL, 'Cancelled on request.', NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a54-7209-b66a-b069a3b6637a', 1798270188.117138, 1798270188.117138, NULL, 1798270190.260499, 1798270188.1181378, NULL, 0, 0, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'expired', 'held', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, '[4]', '{}', NULL, NULL, 'Expired: it did not start within its ttl_seconds.', NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a49-7612-8e8b-2545ac16cad9', 1798270188.106972, 1798270188.106972, 1798270190.395828, 1798270190.416722, NULL, 3e-05, 0, 1, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'completed', 'default', 'tasks.echo', 'tasks', 'host-5602-698b76', NULL, NULL, NULL, '[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]', '{}', NULL, '{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a4d-72b1-9827-f740ab3318f7', 1798270188.11024, 1798270188.11024, 1798270190.395828, 1798270190.416722, NULL, 3e-05, 0, 1, 3, 0, 1, 100, 86400, true, false, false, NULL, 'completed', 'default', 'tasks.guarded', 'tasks', 'host-5602-698b76', 'unique ["tasks.guarded", "used"]', 'concurrency ["tasks.guarded", ""]', 'rate/86400 ["tasks.guarded", "used"]', '["used"]', '{}', NULL, '"used"', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a4c-7418-b57d-418ca70345d4', 1798270188.108999, 1798270188.108999, 1798270190.395828, 1798270190.416722, NULL, 5.1e-05, 0, 1, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'completed', 'default', 'tasks.doubled', 'tasks', 'host-5602-698b76', NULL, NULL, NULL, '[{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"1.10"}}}]', '{}', NULL, '{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"2.20"}}}', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a50-718b-a689-e11a57d89e1f', 1798270188.114016, 1798270188.114016, 1798270190.426776, 1798270190.464628, NULL, 4.9e-05, 0, 1, 3, 0, NULL, NULL, NULL, true, false, false, '01a2b141-7a50-718b-a689-e119674d24f5', 'completed', 'default', 'tasks.echo', 'tasks', 'host-5602-698b76', NULL, NULL, NULL, '[1]', '{}', NULL, '1', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a57-73ae-b046-fd0783134d54', 1798270188.119921, 1798270190.433235, 1798270190.456606, 1798270190.484397, NULL, 9.608400000615802e-05, 0, 2, 2, 0, NULL, NULL, NULL, true, false, false, '01a2b141-7a57-73ae-b046-fd0678508ee7', 'failed', 'default', 'tasks.refuse', 'tasks', 'host-5602-698b76', NULL, NULL, NULL, '[]', '{}', NULL, NULL, 'ValueError: no', '{"attempt":1,"kind":"error","at":1798270190.4310236,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
{"attempt":2,"kind":"error","at":1798270190.4781752,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
', '{"count":1,"total":2,"message":"halfway"}', NULL);
INSERT INTO public.leveret_history VALUES ('01a2b141-7a57-73ae-b046-fd0836f6cfef', 1798270188.119921, 1798270188.119921, NULL, 1798270190.512631, NULL, NULL, 0, 0, 3, 0, NULL, NULL, NULL, true, false, true, '01a2b141-7a57-73ae-b046-fd0678508ee7', 'cancelled', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, '[]', '{}', '{"inputs":0}', NULL, 'Not run: the step tasks.refuse (01a2b141-7a57-73ae-b046-fd0783134d54) ended failed.', NULL, NULL, NULL);
INSERT INTO public.leveret_limits VALUES ('rate/86400 ["tasks.guarded", "used"]', 100, '[[1798356816.0,2]]', false, NULL, 1798356816);
INSERT INTO public.leveret_limits VALUES ('concurrency ["tasks.guarded", ""]', 1, '[]', false, NULL, 1798270190.383132);
INSERT INTO public.leveret_live VALUES ('01a2b141-7a50-718b-a689-e11b7e8be702', 0, 1798270188.114016, 1798270188.114016, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, true, false, true, '01a2b141-7a50-718b-a689-e119674d24f5', 'ready', 'held', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[2]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-7a56-765f-aa84-e3b91d970c61', 0, 1798270188.118515, 7258118400, NULL, NULL, 5, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'scheduled', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[5]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-7a50-718b-a689-e11c3b1a13fc', 0, 1798270188.114016, 1798270188.114016, NULL, NULL, 0, 0, 3, 0, 1, NULL, NULL, NULL, true, false, false, false, true, '01a2b141-7a50-718b-a689-e119674d24f5', 'blocked', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[]', '{}', '{"inputs":[0,0]}', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-7a4f-705e-b5fe-7e4fe5dc6256', 0, 1798270188.111786, 1798270190.717503, 1798270190.395828, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'resumed', 'tasks.resume', 'tasks', NULL, NULL, NULL, NULL, NULL, '[]', '{}', NULL, NULL, NULL, NULL, '{"page":7}');
INSERT INTO public.leveret_live VALUES ('01a2b141-8531-70ae-9cf8-b0a31630917b', 2330515531190923880, 1798270190.89792, 1798270190.89792, 1798270190.909917, NULL, 0, 1, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'running', 'lost', 'tasks.echo', 'tasks', 'dead', NULL, NULL, NULL, NULL, '[6]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-853f-71f5-bcc6-b03271ec1f6f', 0, 1798270190.911764, 1798270190.911764, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'default', 'tasks.banned', 'tasks', NULL, NULL, NULL, NULL, NULL, '[]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-8540-712b-82ee-36191f069dd9', 0, 1798270190.91249, 1798270190.91249, NULL, NULL, 0, 0, 3, 0, 0, 1, 100, 86400, true, false, false, false, true, NULL, 'ready', 'default', 'tasks.guarded', 'tasks', NULL, 'unique ["tasks.guarded", "waiting"]', 'concurrency ["tasks.guarded", ""]', 'rate/86400 ["tasks.guarded", "waiting"]', NULL, '["waiting"]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-8541-742a-8ab0-429afee0c50c', 0, 1798270190.913712, 1798270190.913712, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-8543-749a-a3aa-7f930a42aaf2', 0, 1798270190.91626, 1798270190.91626, NULL, NULL, 9, 0, 3, 0, 1, NULL, NULL, NULL, true, false, false, false, true, NULL, 'blocked', 'pull:jobs/default', 'pull:jobs', '', NULL, NULL, NULL, NULL, NULL, '[{"second":true}]', '{"depends_on":["01a2b141-8542-70ec-bb9c-0f882ef0206f"]}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b141-8542-70ec-bb9c-0f882ef0206f', 0, 1798270190.914578, 1798270190.914578, 1798270190.920618, NULL, 0, 1, 3, 0, 0, NULL, NULL, NULL, true, false, true, false, true, NULL, 'ready', 'pull:jobs/default', 'pull:jobs', '', NULL, 'job ["pull:jobs/default", "{\"\": \"first\"}"]', NULL, NULL, NULL, '[{"at":{"$type":"datetime","value":"2200-01-01T00:00:00+00:00"}}]', '{"job_id":"first"}', NULL, NULL, NULL, NULL, '{"page":7}');
INSERT INTO public.leveret_live VALUES ('01a2b141-854b-7193-9a44-5c3781ffc2f2', 0, 1798270190.923846, 1798270190.923846, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'pull:index/default', 'pull:index', '', NULL, NULL, NULL, NULL, NULL, '[{"completed":"01a2b141-7a49-7612-8e8b-2545ac16cad9","typed":"01a2b141-7a4c-7418-b57d-418ca70345d4","limited":"01a2b141-7a4d-72b1-9827-f740ab3318f7","retrying":"01a2b141-7a4f-705e-b5fe-7e4fe5dc6256","chord":"01a2b141-7a50-718b-a689-e11c3b1a13fc","cancelled":"01a2b141-7a53-7100-9f7d-dd5eb9f4bee8","expired":"01a2b141-7a54-7209-b66a-b069a3b6637a","scheduled":"01a2b141-7a56-765f-aa84-e3b91d970c61","failed":"01a2b141-7a57-73ae-b046-fd0783134d54","skipped":"01a2b141-7a57-73ae-b046-fd0836f6cfef","running":"01a2b141-8531-70ae-9cf8-b0a31630917b","revoked":"01a2b141-853f-71f5-bcc6-b03271ec1f6f","unique":"01a2b141-8540-712b-82ee-36191f069dd9","pending":"01a2b141-8541-742a-8ab0-429afee0c50c"}]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_migrations VALUES (1, '0001_initial');
INSERT INTO public.leveret_paused VALUES ('held');
INSERT INTO public.leveret_paused VALUES ('resumed');
INSERT INTO public.leveret_revocations VALUES ('task:tasks.banned', NULL, false, 1798270190.910669);
INSERT INTO public.leveret_schedules VALUES ('tasks.leap_day', '0 0 29 2 * (Europe/Madrid)', 1798270190.234185, 1835391600, NULL, NULL);
INSERT INTO public.leveret_specs VALUES ('tasks.banned', '{"name":"tasks.banned","module":"tasks","function":"banned","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{}}}');
INSERT INTO public.leveret_specs VALUES ('tasks.doubled', '{"name":"tasks.doubled","module":"tasks","function":"doubled","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["invoice"],"defaults":{}}}');
INSERT INTO public.leveret_specs VALUES ('tasks.echo', '{"name":"tasks.echo","module":"tasks","function":"echo","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["value"],"defaults":{}}}');
INSERT INTO public.leveret_specs VALUES ('tasks.guarded', '{"name":"tasks.guarded","module":"tasks","function":"guarded","aliases":[],"options":{"queue_name":"default","unique":"{key}","concurrency":1,"rate_limit":"100/d","rate_key":"{key}"},"parameters":{"positional":["key"],"defaults":{}}}');
INSERT INTO public.leveret_specs VALUES ('tasks.leap_day', '{"name":"tasks.leap_day","module":"tasks","function":"leap_day","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{}}}');
INSERT INTO public.leveret_specs VALUES ('tasks.refuse', '{"name":"tasks.refuse","module":"tasks","function":"refuse","aliases":[],"options":{"queue_name":"default","max_attempts":2},"parameters":{"positional":[],"defaults":{}}}');
INSERT INTO public.leveret_specs VALUES ('tasks.resume', '{"name":"tasks.resume","module":"tasks","function":"resume","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{}}}');
INSERT INTO public.leveret_workers VALUES ('host-5602-698b76', 'host', 5602, 'null', '["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]', 4, 0, 1798270188.907899, 1798270190.848035);
INSERT INTO public.leveret_workers VALUES ('dead', 'host', 1, 'null', '["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]', 1, 0.001, 1798270190.90154, 1798270190.90154);
ALTER TABLE ONLY public.leveret_edges
    ADD CONSTRAINT leveret_edges_pkey PRIMARY KEY (parent_id, child_id, kind, "position");
ALTER TABLE ONLY public.leveret_history
    ADD CONSTRAINT leveret_history_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.leveret_limits
    ADD CONSTRAINT leveret_limits_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.leveret_live
    ADD CONSTRAINT leveret_live_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.leveret_locks
    ADD CONSTRAINT leveret_locks_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.leveret_migrations
    ADD CONSTRAINT leveret_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.leveret_paused
    ADD CONSTRAINT leveret_paused_pkey PRIMARY KEY (queue_name);
ALTER TABLE ONLY public.leveret_revocations
    ADD CONSTRAINT leveret_revocations_pkey PRIMARY KEY (target);
ALTER TABLE ONLY public.leveret_schedules
    ADD CONSTRAINT leveret_schedules_pkey PRIMARY KEY (task_name);
ALTER TABLE ONLY public.leveret_specs
    ADD CONSTRAINT leveret_specs_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.leveret_workers
    ADD CONSTRAINT leveret_workers_pkey PRIMARY KEY (id);
CREATE INDEX leveret_edges_child ON public.leveret_edges USING btree (child_id);
CREATE INDEX leveret_edges_unchecked ON public.leveret_edges USING btree (parent_id) WHERE unchecked;
CREATE INDEX leveret_history_ended ON public.leveret_history USING btree (status, completed_at);
CREATE INDEX leveret_history_flow ON public.leveret_history USING btree (flow_id) WHERE (flow_id IS NOT NULL);
CREATE INDEX leveret_limits_wake ON public.leveret_limits USING btree (wake_at) WHERE (wake_at IS NOT NULL);
CREATE INDEX leveret_live_expiry ON public.leveret_live USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX leveret_live_flow ON public.leveret_live USING btree (flow_id) WHERE (flow_id IS NOT NULL);
CREATE INDEX leveret_live_parked ON public.leveret_live USING btree (parked_on, ((- priority)), scheduled_at, id) WHERE (parked_on IS NOT NULL);
CREATE INDEX leveret_live_permits ON public.leveret_live USING btree (concurrency_key) WHERE ((token <> 0) AND (concurrency_key IS NOT NULL));
CREATE INDEX leveret_live_ready ON public.leveret_live USING btree (queue_name, ((- priority)), scheduled_at, id) WHERE (stage = 'ready'::text);
CREATE INDEX leveret_live_running ON public.leveret_live USING btree (worker_id) WHERE (stage = 'running'::text);
CREATE INDEX leveret_live_scheduled ON public.leveret_live USING btree (scheduled_at) WHERE (stage = 'scheduled'::text);
CREATE UNIQUE INDEX leveret_live_unique ON public.leveret_live USING btree (unique_key, holds_key) WHERE (unique_key IS NOT NULL);
CREATE INDEX leveret_live_unresolved ON public.leveret_live USING btree (task_name, module_path) WHERE (stage = 'unresolved'::text);
