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
INSERT INTO public.leveret_edges VALUES ('01a2b20d-37aa-7779-96ca-bbec741a9ccd', '01a2b20d-37aa-7779-96ca-bbeddaecedd3', 1, false, 'value', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_edges VALUES ('01a2b20d-37aa-7779-96ca-bbeb7b930980', '01a2b20d-37aa-7779-96ca-bbeddaecedd3', 0, false, 'value', 'completed', 'tasks.echo', '1', NULL, NULL);
INSERT INTO public.leveret_edges VALUES ('01a2b20d-37b1-7632-bd38-f77ccf8fb526', '01a2b20d-37b1-7632-bd38-f77d5e37ca2c', 0, false, 'value', 'failed', 'tasks.refuse', NULL, NULL, NULL);
INSERT INTO public.leveret_edges VALUES ('01a2b20d-3ca2-768a-bf36-bee10972603e', '01a2b20d-3ca3-7760-9f8a-1754d392f73f', 0, false, 'after', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37ad-7473-a34a-a571471f423b', 1798283540.397889, 1798283540.397889, NULL, 1798283540.405607, NULL, NULL, 0, 0, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'cancelled', 'held', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, '[3]', '{}', NULL, NULL, 'Cancelled on request.', NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37ae-77f3-9cfa-791e8a5a9af4', 1798283540.399278, 1798283540.399278, NULL, 1798283541.417859, 1798283540.4002779, NULL, 0, 0, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'expired', 'held', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, '[4]', '{}', NULL, NULL, 'Expired: it did not start within its ttl_seconds.', NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37a2-73d1-911d-218fdeead0c9', 1798283540.388271, 1798283540.388271, 1798283541.438315, 1798283541.442605, NULL, 2.2e-05, 0, 1, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'completed', 'default', 'tasks.echo', 'tasks', 'host-30832-632d40', NULL, NULL, NULL, '[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]', '{}', NULL, '{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37a7-7081-98ae-3a95a76afb71', 1798283540.391611, 1798283540.391611, 1798283541.438315, 1798283541.44483, NULL, 3.3e-05, 0, 1, 3, 0, 1, 100, 86400, true, false, false, NULL, 'completed', 'default', 'tasks.guarded', 'tasks', 'host-30832-632d40', 'unique ["tasks.guarded", "used"]', 'concurrency ["tasks.guarded", ""]', 'rate/86400 ["tasks.guarded", "used"]', '["used"]', '{}', NULL, '"used"', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37a5-73ea-9848-28f1357a8676', 1798283540.390212, 1798283540.390212, 1798283541.438315, 1798283541.446695, NULL, 0.001282, 0, 1, 3, 0, NULL, NULL, NULL, true, false, false, NULL, 'completed', 'default', 'tasks.doubled', 'tasks', 'host-30832-632d40', NULL, NULL, NULL, '[{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"1.10"}}}]', '{}', NULL, '{"$type":"object","class":"Invoice","value":{"due":{"$type":"date","value":"2027-01-31"},"amount":{"$type":"decimal","value":"2.20"}}}', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37aa-7779-96ca-bbeb7b930980', 1798283540.396118, 1798283540.396118, 1798283541.446602, 1798283541.451707, NULL, 7.7e-05, 0, 1, 3, 0, NULL, NULL, NULL, true, false, false, '01a2b20d-37aa-7779-96ca-bbea6aaa9a11', 'completed', 'default', 'tasks.echo', 'tasks', 'host-30832-632d40', NULL, NULL, NULL, '[1]', '{}', NULL, '1', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37b1-7632-bd38-f77ccf8fb526', 1798283540.40245, 1798283541.459544, 1798283541.463653, 1798283541.467929, NULL, 8.365400026377756e-05, 0, 2, 2, 0, NULL, NULL, NULL, true, false, false, '01a2b20d-37b1-7632-bd38-f77b3c4660e3', 'failed', 'default', 'tasks.refuse', 'tasks', 'host-30832-632d40', NULL, NULL, NULL, '[]', '{}', NULL, NULL, 'ValueError: no', '{"attempt":1,"kind":"error","at":1798283541.4572575,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
{"attempt":2,"kind":"error","at":1798283541.4655445,"error":"ValueError: no","traceback":"Traceback (most recent call last):\n  File \"/tasks.py\", line 31, in refuse\n    raise ValueError(\"no\")\nValueError: no\n"}
', '{"count":1,"total":2,"message":"halfway"}', NULL);
INSERT INTO public.leveret_history VALUES ('01a2b20d-37b1-7632-bd38-f77d5e37ca2c', 1798283540.40245, 1798283540.40245, NULL, 1798283541.47025, NULL, NULL, 0, 0, 3, 0, NULL, NULL, NULL, true, false, true, '01a2b20d-37b1-7632-bd38-f77b3c4660e3', 'cancelled', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, '[]', '{}', '{"inputs":0}', NULL, 'Not run: the step tasks.refuse (01a2b20d-37b1-7632-bd38-f77ccf8fb526) ended failed.', NULL, NULL, NULL);
INSERT INTO public.leveret_limits VALUES ('rate/86400 ["tasks.guarded", "used"]', 100, '[[1798370208.0,1]]', false, NULL, 1798370208);
INSERT INTO public.leveret_limits VALUES ('concurrency ["tasks.guarded", ""]', 1, '[]', false, NULL, 1798283541.433882);
INSERT INTO public.leveret_live VALUES ('01a2b20d-37aa-7779-96ca-bbec741a9ccd', 0, 1798283540.396118, 1798283540.396118, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, true, false, true, '01a2b20d-37aa-7779-96ca-bbea6aaa9a11', 'ready', 'held', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[2]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-37b0-7369-9bc1-a1c313a955d4', 0, 1798283540.400748, 7258118400, NULL, NULL, 5, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'scheduled', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[5]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-37aa-7779-96ca-bbeddaecedd3', 0, 1798283540.396118, 1798283540.396118, NULL, NULL, 0, 0, 3, 0, 1, NULL, NULL, NULL, true, false, false, false, true, '01a2b20d-37aa-7779-96ca-bbea6aaa9a11', 'blocked', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[]', '{}', '{"inputs":[0,0]}', NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-3ca2-768a-bf36-bee10972603e', 0, 1798283541.667035, 1798283541.667035, 1798283541.673958, NULL, 0, 1, 3, 0, 0, NULL, NULL, NULL, true, false, true, false, true, NULL, 'ready', 'pull:jobs/default', 'pull:jobs', '', NULL, 'job ["pull:jobs/default", "{\"\": \"first\"}"]', NULL, NULL, NULL, '[{"at":{"$type":"datetime","value":"2200-01-01T00:00:00+00:00"}}]', '{"job_id":"first"}', NULL, NULL, NULL, NULL, '{"page":7}');
INSERT INTO public.leveret_live VALUES ('01a2b20d-37a9-721a-b369-fce8f164b0a6', 0, 1798283540.393475, 1798283541.561831, 1798283541.438315, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'resumed', 'tasks.resume', 'tasks', NULL, NULL, NULL, NULL, NULL, '[]', '{}', NULL, NULL, NULL, NULL, '{"page":7}');
INSERT INTO public.leveret_live VALUES ('01a2b20d-3c95-7272-a0b2-6c6daf114aa1', 1616894597275777059, 1798283541.65414, 1798283541.65414, 1798283541.662813, NULL, 0, 1, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'running', 'lost', 'tasks.echo', 'tasks', 'dead', NULL, NULL, NULL, NULL, '[6]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-3ca0-70e9-9b69-e7fab1e90e59', 0, 1798283541.66463, 1798283541.66463, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'default', 'tasks.banned', 'tasks', NULL, NULL, NULL, NULL, NULL, '[]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-3ca1-72a6-a18e-8ff1a965c62a', 0, 1798283541.665362, 1798283541.665362, NULL, NULL, 0, 0, 3, 0, 0, 1, 100, 86400, true, false, false, false, true, NULL, 'ready', 'default', 'tasks.guarded', 'tasks', NULL, 'unique ["tasks.guarded", "waiting"]', 'concurrency ["tasks.guarded", ""]', 'rate/86400 ["tasks.guarded", "waiting"]', NULL, '["waiting"]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-3ca2-768a-bf36-bee0f52175d0', 0, 1798283541.666291, 1798283541.666291, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'default', 'tasks.echo', 'tasks', NULL, NULL, NULL, NULL, NULL, '[{"text":"añ\u0000o","bytes":{"$type":"bytes","value":"/w=="},"set":{"$type":"set","value":[1]},"tuple":{"$type":"tuple","value":[{"$type":"date","value":"2027-01-31"},{"$type":"decimal","value":"1.10"}]}}]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-3ca3-7760-9f8a-1754d392f73f', 0, 1798283541.668792, 1798283541.668792, NULL, NULL, 9, 0, 3, 0, 1, NULL, NULL, NULL, true, false, false, false, true, NULL, 'blocked', 'pull:jobs/default', 'pull:jobs', '', NULL, NULL, NULL, NULL, NULL, '[{"second":true}]', '{"depends_on":["01a2b20d-3ca2-768a-bf36-bee10972603e"]}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_live VALUES ('01a2b20d-3caf-7506-8c35-20c6eb0b6ec5', 0, 1798283541.679903, 1798283541.679903, NULL, NULL, 0, 0, 3, 0, 0, NULL, NULL, NULL, true, false, false, false, true, NULL, 'ready', 'pull:index/default', 'pull:index', '', NULL, NULL, NULL, NULL, NULL, '[{"completed":"01a2b20d-37a2-73d1-911d-218fdeead0c9","typed":"01a2b20d-37a5-73ea-9848-28f1357a8676","limited":"01a2b20d-37a7-7081-98ae-3a95a76afb71","retrying":"01a2b20d-37a9-721a-b369-fce8f164b0a6","chord":"01a2b20d-37aa-7779-96ca-bbeddaecedd3","cancelled":"01a2b20d-37ad-7473-a34a-a571471f423b","expired":"01a2b20d-37ae-77f3-9cfa-791e8a5a9af4","scheduled":"01a2b20d-37b0-7369-9bc1-a1c313a955d4","failed":"01a2b20d-37b1-7632-bd38-f77ccf8fb526","skipped":"01a2b20d-37b1-7632-bd38-f77d5e37ca2c","running":"01a2b20d-3c95-7272-a0b2-6c6daf114aa1","revoked":"01a2b20d-3ca0-70e9-9b69-e7fab1e90e59","unique":"01a2b20d-3ca1-72a6-a18e-8ff1a965c62a","pending":"01a2b20d-3ca2-768a-bf36-bee0f52175d0"}]', '{}', NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.leveret_migrations VALUES (1, '0001_initial');
INSERT INTO public.leveret_paused VALUES ('held');
INSERT INTO public.leveret_paused VALUES ('resumed');
INSERT INTO public.leveret_revocations VALUES ('task:tasks.banned', NULL, false, 1798283541.663735);
INSERT INTO public.leveret_schedules VALUES ('tasks.leap_day', '0 0 29 2 * (Europe/Madrid)', 1798283541.410128, 1835391600, NULL, NULL);
INSERT INTO public.leveret_specs VALUES ('tasks.banned', '{"name":"tasks.banned","module":"tasks","function":"banned","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
INSERT INTO public.leveret_specs VALUES ('tasks.doubled', '{"name":"tasks.doubled","module":"tasks","function":"doubled","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["invoice"],"defaults":{},"look_alikes":[]}}');
INSERT INTO public.leveret_specs VALUES ('tasks.echo', '{"name":"tasks.echo","module":"tasks","function":"echo","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":["value"],"defaults":{},"look_alikes":[]}}');
INSERT INTO public.leveret_specs VALUES ('tasks.guarded', '{"name":"tasks.guarded","module":"tasks","function":"guarded","aliases":[],"options":{"queue_name":"default","unique":"{key}","concurrency":1,"rate_limit":"100/d","rate_key":"{key}"},"parameters":{"positional":["key"],"defaults":{},"look_alikes":[]}}');
INSERT INTO public.leveret_specs VALUES ('tasks.leap_day', '{"name":"tasks.leap_day","module":"tasks","function":"leap_day","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
INSERT INTO public.leveret_specs VALUES ('tasks.refuse', '{"name":"tasks.refuse","module":"tasks","function":"refuse","aliases":[],"options":{"queue_name":"default","max_attempts":2},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
INSERT INTO public.leveret_specs VALUES ('tasks.resume', '{"name":"tasks.resume","module":"tasks","function":"resume","aliases":[],"options":{"queue_name":"default"},"parameters":{"positional":[],"defaults":{},"look_alikes":[]}}');
INSERT INTO public.leveret_workers VALUES ('host-30832-632d40', 'host', 30832, 'null', '["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]', 4, 0, 1798283540.824482, 1798283541.633033);
INSERT INTO public.leveret_workers VALUES ('dead', 'host', 1, 'null', '["tasks.banned","tasks.doubled","tasks.echo","tasks.guarded","tasks.leap_day","tasks.refuse","tasks.resume"]', 1, 0.001, 1798283541.65593, 1798283541.65593);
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
