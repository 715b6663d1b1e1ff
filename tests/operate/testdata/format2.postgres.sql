--
-- PostgreSQL database dump
--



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

--
-- Name: board_write(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.board_write() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$
DECLARE
    control CONSTANT TEXT = '[\u0001-\u001f\u007f-\u009f\u2028\u2029]';
    old_team BIGINT; new_team BIGINT; old_actor BIGINT;
BEGIN
    IF TG_OP <> 'INSERT' THEN
        old_team = outside_write(OLD.team);
        -- The statement read this row before the team was locked.
        SELECT actor INTO old_actor FROM entries WHERE team_id = old_team AND key = OLD.key AND version = OLD.version AND NOT deleted;
        IF NOT FOUND THEN
            RAISE serialization_failure USING MESSAGE = 'teamboard: another writer changed this key meanwhile. Run the statement again';
        END IF;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        new_team = outside_write(NEW.team);
        -- An UPDATE that leaves written_by alone must not put its words in a member's mouth.
        IF coalesce(NEW.written_by, '') = '' OR NEW.written_by = OLD.written_by AND old_actor > 0 THEN
            NEW.written_by = 'sql';
        END IF;
        IF coalesce(octet_length(NEW.key), 0) NOT BETWEEN 1 AND 512 OR NEW.key ~ control OR strpos('/' || NEW.key || '/', '/../') > 0 THEN
            RAISE 'teamboard: a key is 1 to 512 bytes, with no control character and no .. segment';
        ELSIF NEW.value IS NULL THEN
            RAISE 'teamboard: the value is NULL. Give text, or DELETE the key';
        ELSIF octet_length(NEW.value) > 1048576 THEN
            RAISE 'teamboard: the value is too large: the limit is 1 MiB';
        ELSIF length(NEW.written_by) > 64 OR NEW.written_by ~ control THEN
            RAISE 'teamboard: written_by is at most 64 characters, with no control character';
        END IF;
        INSERT INTO entries (team_id, key, version, actor, written_by, written_at, value) VALUES (new_team, NEW.key, 1, 0, NEW.written_by, now_ms(), NEW.value)
        ON CONFLICT (team_id, key) DO UPDATE SET value = excluded.value, version = entries.version + 1, deleted = FALSE, actor = 0,
            written_by = excluded.written_by, written_at = excluded.written_at
        RETURNING version, to_timestamp(written_at / 1000.0) INTO NEW.version, NEW.written_at;
    END IF;
    IF TG_OP = 'DELETE' OR new_team <> old_team OR NEW.key <> OLD.key THEN
        UPDATE entries SET value = '', deleted = TRUE, actor = 0, written_by = 'sql', written_at = now_ms() WHERE team_id = old_team AND key = OLD.key;
    END IF;
    RETURN coalesce(NEW, OLD);
END $$;


--
-- Name: chatter_ended(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.chatter_ended() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    UPDATE teams SET chatter = 0 WHERE id = NEW.team_id AND chatter > 0;
    RETURN NULL;
END $$;


--
-- Name: entry_append(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.entry_append() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    old_size BIGINT = (SELECT max(ends_at) FROM pieces WHERE entry_id = NEW.id);
BEGIN
    -- The first append moves the rest out of the row. That is no new version.
    IF old_size IS NULL THEN
        INSERT INTO pieces SELECT id, size, substr(value, 4097) FROM entries WHERE id = NEW.id RETURNING ends_at INTO old_size;
        UPDATE entries SET value = substr(value, 1, 4096) WHERE id = NEW.id;
    END IF;

    INSERT INTO versions (entry_id, version, written_by, written_at, size)
    SELECT id, version, written_by, written_at, old_size FROM entries WHERE id = NEW.id;

    -- Short appends share a piece, so that a value never has many.
    UPDATE pieces SET text = text || NEW.text, ends_at = old_size + octet_length(NEW.text)
    WHERE entry_id = NEW.id AND ends_at = old_size AND octet_length(text) < 2048;
    IF NOT FOUND THEN
        INSERT INTO pieces VALUES (NEW.id, old_size + octet_length(NEW.text), NEW.text);
    END IF;

    UPDATE entries SET version = version + 1, actor = NEW.actor, written_by = NEW.written_by, written_at = NEW.written_at
    WHERE id = NEW.id;
    RETURN NEW;
END $$;


--
-- Name: inbox_opened(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.inbox_opened() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    INSERT INTO inboxes (member_id, team_id) VALUES (NEW.id, NEW.team_id);
    RETURN NULL;
END $$;


--
-- Name: input_went_stale(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.input_went_stale() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    NEW.used_version := coalesce((SELECT CASE WHEN deleted THEN version ELSE version - 1 END
        FROM entries WHERE team_id = NEW.team_id AND key = NEW.key), 0);
    RETURN NEW;
END $$;


--
-- Name: key_changed(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.key_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF NEW.version = OLD.version AND NEW.deleted = OLD.deleted THEN
        RETURN NULL;
    END IF;
    PERFORM log_append(NEW.team_id, NEW.written_at, CASE WHEN NEW.deleted THEN 'key.deleted' ELSE 'key.written' END,
        NEW.actor, NEW.written_by, 1, 0, NEW.key, NEW.version, NEW.preview);
    IF EXISTS (SELECT FROM inputs WHERE team_id = NEW.team_id AND key = NEW.key AND NOT stale) THEN
        UPDATE inputs SET stale = TRUE, untold = TRUE WHERE team_id = NEW.team_id AND key = NEW.key AND NOT stale AND EXISTS (
            SELECT FROM tasks WHERE team_id = NEW.team_id AND number = inputs.task
                AND (status IN ('completed', 'in_review') OR status = 'in_progress' AND owner_id <> NEW.actor));
    END IF;
    RETURN NULL;
END $$;


--
-- Name: log_append(bigint, bigint, text, bigint, text, bigint, bigint, text, bigint, text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.log_append(team bigint, at bigint, type text, actor bigint, author text, weight bigint, member bigint, name text, number bigint, detail text) RETURNS void
    LANGUAGE plpgsql
    AS $$ BEGIN
    INSERT INTO log VALUES (team, coalesce((SELECT rev FROM log WHERE team_id = team ORDER BY rev DESC LIMIT 1), 0) + 1, floor(random() * 1073741824),
        at, type, actor, author, weight, member, name, number, detail);
END $$;


--
-- Name: member_added(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.member_added() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    PERFORM log_append(NEW.team_id, NEW.changed_at, 'member.added', NEW.actor, NEW.author, 2, NEW.id, NEW.name, 0, NEW.status);
    RETURN NULL;
END $$;


--
-- Name: member_changed(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.member_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    PERFORM log_append(NEW.team_id, NEW.changed_at,
        CASE WHEN OLD.status = 'removed' THEN 'member.added' WHEN NEW.status = 'removed' THEN 'member.removed'
            WHEN NEW.offline <> OLD.offline THEN 'member.presence' ELSE 'member.status' END,
        NEW.actor, NEW.author, CASE WHEN NEW.role = 'lead' AND NEW.offline <> OLD.offline THEN 0 ELSE 2 END,
        NEW.id, NEW.name, NEW.offline::INT, NEW.status);
    NEW.unhandled = TRUE;
    RETURN NEW;
END $$;


--
-- Name: member_noted(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.member_noted() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    UPDATE log SET note = substr(NEW.note, 1, 300) WHERE team_id = NEW.team_id AND type = 'member.status' AND rev = (
        SELECT rev FROM log WHERE team_id = NEW.team_id AND member_id = NEW.id AND substr(type, 1, 3) = 'mem'
        ORDER BY rev DESC LIMIT 1);
    RETURN NULL;
END $$;


--
-- Name: member_stopped(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.member_stopped() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    NEW.limited_at = 0;
    NEW.limit_alert_at = 0;
    IF NEW.status = 'failed' THEN
        NEW.failed_at = greatest(NEW.changed_at, OLD.failed_at + 1);
    END IF;
    RETURN NEW;
END $$;


--
-- Name: message_moved(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.message_moved() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE recipient TEXT;
BEGIN
    UPDATE inboxes SET unread = unread - (OLD.state = 'queued' AND NEW.urgency = 0)::INT,
        queued = queued - (OLD.state = 'queued')::INT,
        queued_bytes = queued_bytes - (OLD.state = 'queued')::INT * NEW.size,
        steers = steers - (NEW.state <> 'delivered' AND NEW.urgency > 0)::INT,
        holds = holds - (NEW.state <> 'delivered' AND NEW.urgency = 4)::INT
    WHERE member_id = NEW.member_id RETURNING (SELECT name FROM members WHERE id = NEW.member_id) INTO recipient;
    PERFORM log_append(NEW.team_id, now_ms(), 'message.' || NEW.state, NEW.member_id, recipient, 0, NEW.member_id, recipient, NEW.message, '');
    RETURN NULL;
END $$;


--
-- Name: message_sent(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.message_sent() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE recipient TEXT;
BEGIN
    UPDATE inboxes SET unread = unread + (NEW.urgency = 0)::INT, queued = queued + 1, queued_bytes = queued_bytes + NEW.size,
        steers = steers + (NEW.urgency > 0)::INT, holds = holds + (NEW.urgency = 4)::INT
    WHERE member_id = NEW.member_id RETURNING (SELECT name FROM members WHERE id = NEW.member_id) INTO recipient;
    PERFORM log_append(team_id, sent_at, 'message.sent', sender_id, sender, (sender_id > 0)::INT, NEW.member_id, recipient, number, mode)
    FROM messages WHERE team_id = NEW.team_id AND number = NEW.message;
    RETURN NULL;
END $$;


--
-- Name: now_ms(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.now_ms() RETURNS bigint
    LANGUAGE sql
    AS $$ SELECT (extract(epoch FROM clock_timestamp()) * 1000)::BIGINT $$;


--
-- Name: outside_write(text); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.outside_write(team text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    spaces CONSTANT TEXT = E' \t\n\r';
    tidied CONSTANT TEXT = rtrim(ltrim(team, spaces || '@＠'), spaces);
    found_id BIGINT;
    closed BIGINT;
BEGIN
    SELECT id, closed_at INTO found_id, closed FROM teams WHERE handle = team FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        SELECT id, closed_at INTO found_id, closed FROM teams
        WHERE handle_key IN (
            lower(tidied),
            (SELECT replace(replace(translate(tidied, given, folded), 'ß', 'ss'), 'ẞ', 'ss') FROM letter_folds))
        LIMIT 1 FOR NO KEY UPDATE;
    END IF;
    IF found_id IS NULL THEN
        RAISE 'teamboard: unknown team. SELECT DISTINCT team FROM roster lists them';
    ELSIF closed > 0 THEN
        RAISE 'teamboard: this team is closed, so it can only be read';
    END IF;
    INSERT INTO outside VALUES (found_id, 1) ON CONFLICT DO NOTHING;
    PERFORM pg_notify('teamboard', 'outside ' || found_id);
    RETURN found_id;
END $$;


--
-- Name: paths_freed(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.paths_freed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    PERFORM log_append(NEW.team_id, now_ms(), 'path.freed', 0, '', 0, NEW.member_id, '', 0, '');
    RETURN NEW;
END $$;


--
-- Name: roster_update(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.roster_update() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO '$user', 'public'
    AS $$
DECLARE team BIGINT = outside_write(OLD.team);
BEGIN
    IF (NEW.team, NEW.member, NEW.role) IS DISTINCT FROM (OLD.team, OLD.member, OLD.role) THEN
        RAISE 'teamboard: only status and note can be updated';
    ELSIF OLD.status = 'removed' THEN
        RAISE 'teamboard: this member was removed. Add AND status <> ''removed''';
    ELSIF coalesce(NEW.status, '') NOT IN (OLD.status, 'idle', 'busy', 'blocked', 'done', 'failed') THEN
        RAISE 'teamboard: bad status. Use idle, busy, blocked, done or failed';
    ELSIF octet_length(NEW.note) > 65536 THEN
        RAISE 'teamboard: a note is text of at most 64 KiB';
    END IF;
    UPDATE members SET status = NEW.status, note = coalesce(NEW.note, ''), actor = 0, author = 'sql', changed_at = now_ms()
    WHERE team_id = team AND name = OLD.member AND status = OLD.status AND note = OLD.note;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'teamboard: another writer changed this member meanwhile. Run the statement again';
    END IF;
    RETURN NEW;
END $$;


--
-- Name: secrets_revoked(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.secrets_revoked() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    DELETE FROM secrets WHERE token_id = NEW.id;
    RETURN NULL;
END $$;


--
-- Name: task_changed(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.task_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF NEW.status IS DISTINCT FROM OLD.status THEN
        UPDATE task_counts SET tasks = tasks - 1 WHERE team_id = OLD.team_id AND status = OLD.status;
        INSERT INTO task_counts VALUES (NEW.team_id, NEW.status, 1) ON CONFLICT (team_id, status) DO UPDATE SET tasks = task_counts.tasks + 1;
    END IF;
    PERFORM log_append(NEW.team_id, NEW.updated_at, CASE TG_OP WHEN 'INSERT' THEN 'task.created' ELSE 'task.updated' END, NEW.actor, NEW.author,
        1 + (NEW.status IS DISTINCT FROM OLD.status OR NEW.owner_id <> OLD.owner_id)::INT, NEW.owner_id, '', NEW.number, NEW.status);
    RETURN NULL;
END $$;


--
-- Name: task_status_at(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.task_status_at() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    NEW.status_at := NEW.updated_at;
    RETURN NEW;
END $$;


--
-- Name: team_changed(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.team_changed() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    IF TG_OP = 'INSERT' THEN
        PERFORM log_append(NEW.id, NEW.created_at, 'team.updated', 0, '', 1, 0, '', 0, '');
    ELSIF NEW.closed_at <> OLD.closed_at THEN
        PERFORM log_append(NEW.id, NEW.closed_at, 'team.closed', 0, NEW.closed_by, 1, 0, '', 0, '');
    ELSE
        PERFORM log_append(NEW.id, now_ms(), 'team.updated', 0, '', 0, 0, '', 0, '');
    END IF;
    RETURN NULL;
END $$;


--
-- Name: team_finished(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.team_finished() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    PERFORM log_append(NEW.id, now_ms(), CASE WHEN NEW.finished_at > 0 THEN 'team.finished' ELSE 'team.updated' END,
        0, NEW.finished_by, 2, 0, '', 0, '');
    RETURN NULL;
END $$;


--
-- Name: team_looped(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.team_looped() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    PERFORM log_append(NEW.id, NEW.looped_at, 'team.updated', 0, '', 0, 0, '', 0, '');
    RETURN NULL;
END $$;


--
-- Name: token_revoked(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.token_revoked() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    PERFORM log_append(NEW.team_id, now_ms(), 'token.revoked', 0, '', 0, NEW.member_id, '', NEW.id, '');
    RETURN NULL;
END $$;


--
-- Name: token_revoked_at(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.token_revoked_at() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN
    NEW.revoked_at := now_ms();
    RETURN NEW;
END $$;


--
-- Name: value_replaced(); Type: FUNCTION; Schema: public; Owner: -
--

CREATE FUNCTION public.value_replaced() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    whole TEXT = OLD.value;
BEGIN
    IF OLD.size >= 4096 THEN
        WITH rest AS (DELETE FROM pieces WHERE entry_id = OLD.id RETURNING ends_at, text)
        SELECT whole || coalesce(string_agg(text, '' ORDER BY ends_at), '') INTO whole FROM rest;
    END IF;
    INSERT INTO versions (entry_id, version, written_by, written_at, size, value)
    VALUES (OLD.id, OLD.version, OLD.written_by, OLD.written_at, octet_length(whole),
        CASE WHEN NEW.size > octet_length(whole) AND starts_with(NEW.value, whole) THEN NULL ELSE whole END);
    RETURN NULL;
END $$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: activity; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.activity (
    member_id bigint NOT NULL,
    last_line bigint NOT NULL,
    team_id bigint NOT NULL,
    at bigint NOT NULL,
    lines text NOT NULL
);


--
-- Name: blockers; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.blockers (
    team_id bigint NOT NULL,
    task bigint NOT NULL,
    blocker bigint NOT NULL
);


--
-- Name: entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.entries (
    id bigint NOT NULL,
    team_id bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    deleted boolean DEFAULT false NOT NULL,
    actor bigint NOT NULL,
    written_by text NOT NULL,
    written_at bigint NOT NULL,
    size bigint GENERATED ALWAYS AS (octet_length(value)) STORED,
    preview text GENERATED ALWAYS AS (substr(value, 1, 200)) STORED,
    value text NOT NULL
);


--
-- Name: pieces; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.pieces (
    entry_id bigint NOT NULL,
    ends_at bigint NOT NULL,
    text text NOT NULL
);


--
-- Name: teams; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.teams (
    id bigint NOT NULL,
    uid text NOT NULL,
    name text NOT NULL,
    handle text NOT NULL,
    handle_key text NOT NULL,
    creator bigint NOT NULL,
    created_at bigint NOT NULL,
    closed_at bigint DEFAULT 0 NOT NULL,
    closed_by text DEFAULT ''::text NOT NULL,
    paused_at bigint DEFAULT 0 NOT NULL,
    resumed_at bigint DEFAULT 0 NOT NULL,
    write_policy text NOT NULL,
    max_members bigint NOT NULL,
    offline_after bigint NOT NULL,
    stall_after bigint NOT NULL,
    steer_sources text NOT NULL,
    last_message bigint DEFAULT 0 NOT NULL,
    stall_rev bigint DEFAULT 0 NOT NULL,
    stall_why text DEFAULT ''::text NOT NULL,
    prompt text NOT NULL,
    budget_cost bigint DEFAULT 0 NOT NULL,
    budget_tokens bigint DEFAULT 0 NOT NULL,
    budget_set_at bigint DEFAULT 0 NOT NULL,
    budget_warned_at bigint DEFAULT 0 NOT NULL,
    budget_reached_at bigint DEFAULT 0 NOT NULL,
    loop_brake boolean DEFAULT false NOT NULL,
    chatter bigint DEFAULT 0 NOT NULL,
    loop_message bigint DEFAULT 0 NOT NULL,
    looped_at bigint DEFAULT 0 NOT NULL,
    stall_alert_rev bigint DEFAULT 0 NOT NULL,
    stall_alert_at bigint DEFAULT 0 NOT NULL,
    review text DEFAULT 'none'::text NOT NULL,
    merge_queue boolean DEFAULT false NOT NULL,
    agents text DEFAULT ''::text NOT NULL,
    finished_at bigint DEFAULT 0 NOT NULL,
    finished_by text DEFAULT ''::text NOT NULL,
    finished_summary text DEFAULT ''::text NOT NULL,
    draft bigint DEFAULT 0 NOT NULL
);


--
-- Name: whole_entries; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.whole_entries AS
 SELECT entries.id,
    entries.team_id,
    entries.key,
    entries.version,
    entries.deleted,
    entries.actor,
    entries.written_by,
    entries.written_at,
    entries.preview,
        CASE
            WHEN (entries.size < 4096) THEN entries.size
            ELSE COALESCE(( SELECT max(pieces.ends_at) AS max
               FROM public.pieces
              WHERE (pieces.entry_id = entries.id)), entries.size)
        END AS size,
        CASE
            WHEN (entries.size < 4096) THEN entries.value
            ELSE (entries.value || COALESCE(( SELECT string_agg(pieces.text, ''::text ORDER BY pieces.ends_at) AS string_agg
               FROM public.pieces
              WHERE (pieces.entry_id = entries.id)), ''::text))
        END AS value
   FROM public.entries;


--
-- Name: board; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.board AS
 SELECT t.handle AS team,
    e.key,
    e.value,
    e.version,
    e.written_by,
    to_timestamp((((e.written_at)::numeric / 1000.0))::double precision) AS written_at
   FROM (public.whole_entries e
     JOIN public.teams t ON ((t.id = e.team_id)))
  WHERE (NOT e.deleted);


--
-- Name: diffs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.diffs (
    team_id bigint NOT NULL,
    task bigint NOT NULL,
    diff text NOT NULL
);


--
-- Name: dropped_files; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.dropped_files (
    path text NOT NULL,
    folder text NOT NULL,
    content text NOT NULL,
    saved_at bigint NOT NULL,
    seen_at bigint DEFAULT 0 NOT NULL
);


--
-- Name: entries_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.entries ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.entries_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: entry_append; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.entry_append AS
 SELECT entries.id,
    entries.value AS text,
    entries.actor,
    entries.written_by,
    entries.written_at
   FROM public.entries
  WHERE false;


--
-- Name: inboxes; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.inboxes (
    member_id bigint NOT NULL,
    team_id bigint NOT NULL,
    unread bigint DEFAULT 0 NOT NULL,
    queued bigint DEFAULT 0 NOT NULL,
    queued_bytes bigint DEFAULT 0 NOT NULL,
    steers bigint DEFAULT 0 NOT NULL,
    holds bigint DEFAULT 0 NOT NULL,
    terminal_state text DEFAULT ''::text NOT NULL,
    terminal_listening boolean DEFAULT false NOT NULL,
    terminal_at bigint DEFAULT 0 NOT NULL,
    terminal_detail text DEFAULT ''::text NOT NULL
);


--
-- Name: inputs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.inputs (
    team_id bigint NOT NULL,
    task bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    stale boolean DEFAULT false NOT NULL,
    untold boolean DEFAULT false NOT NULL,
    used_version bigint DEFAULT '-1'::integer NOT NULL
);


--
-- Name: leases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.leases (
    member_id bigint NOT NULL,
    team_id bigint NOT NULL,
    holder text NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: letter_folds; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.letter_folds AS
 SELECT (((((((((((((('ABCDEFGHIJKLMNOPQRSTUVWXYZµÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞĀĂĄĆĈĊČĎĐĒĔĖĘĚĜĞĠĢĤĦĨĪĬĮĴĶĹĻĽŁŃŅŇ'::text || 'ŊŌŎŐŒŔŖŘŚŜŞŠŢŤŦŨŪŬŮŰŲŴŶŸŹŻŽſƁƂƄƆƇƉƊƋƎƏƐƑƓƔƖƗƘƜƝƟƠƢƤƦƧƩƬƮƯƱƲƳƵƷƸƼǍǏǑǓǕǗǙǛǞǠǢǤǦǨǪǬǮǴǶǷǸǺǼǾȀȂ'::text) || 'ȄȆȈȊȌȎȐȒȔȖȘȚȜȞȠȢȤȦȨȪȬȮȰȲȺȻȽȾɁɃɄɅɆɈɊɌɎͰͲͶͿΆΈΉΊΌΎΏΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΪΫςϏϐϑϕϖϘϚϜϞϠϢϤϦϨϪ'::text) || 'ϬϮϰϱϲϴϵϷϹϺϽϾϿЀЁЂЃЄЅІЇЈЉЊЋЌЍЎЏАБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯѠѢѤѦѨѪѬѮѰѲѴѶѸѺѼѾҀҊҌҎҐҒҔҖҘҚҜҞҠ'::text) || 'ҢҤҦҨҪҬҮҰҲҴҶҸҺҼҾӀӁӃӅӇӉӋӍӐӒӔӖӘӚӜӞӠӢӤӦӨӪӬӮӰӲӴӶӸӺӼӾԀԂԄԆԈԊԌԎԐԒԔԖԘԚԜԞԠԢԤԦԨԪԬԮԱԲԳԴԵԶԷԸԹԺԻԼԽԾԿՀՁՂՃ'::text) || 'ՄՅՆՇՈՉՊՋՌՍՎՏՐՑՒՓՔՕՖႠႡႢႣႤႥႦႧႨႩႪႫႬႭႮႯႰႱႲႳႴႵႶႷႸႹႺႻႼႽႾႿჀჁჂჃჄჅჇჍᎠᎡᎢᎣᎤᎥᎦᎧᎨᎩᎪᎫᎬᎭᎮᎯᎰᎱᎲᎳᎴᎵᎶᎷᎸᎹᎺᎻᎼᎽᎾ'::text) || 'ᎿᏀᏁᏂᏃᏄᏅᏆᏇᏈᏉᏊᏋᏌᏍᏎᏏᏐᏑᏒᏓᏔᏕᏖᏗᏘᏙᏚᏛᏜᏝᏞᏟᏠᏡᏢᏣᏤᏥᏦᏧᏨᏩᏪᏫᏬᏭᏮᏯᏰᏱᏲᏳᏴᏵᏸᏹᏺᏻᏼᏽᲀᲁᲂᲃᲄᲅᲆᲇᲈᲐᲑᲒᲓᲔᲕᲖᲗᲘᲙᲚᲛᲜᲝᲞᲟᲠᲡᲢᲣ'::text) || 'ᲤᲥᲦᲧᲨᲩᲪᲫᲬᲭᲮᲯᲰᲱᲲᲳᲴᲵᲶᲷᲸᲹᲺᲽᲾᲿḀḂḄḆḈḊḌḎḐḒḔḖḘḚḜḞḠḢḤḦḨḪḬḮḰḲḴḶḸḺḼḾṀṂṄṆṈṊṌṎṐṒṔṖṘṚṜṞṠṢṤṦṨṪṬṮṰṲṴṶṸṺṼṾ'::text) || 'ẀẂẄẆẈẊẌẎẐẒẔẛẠẢẤẦẨẪẬẮẰẲẴẶẸẺẼẾỀỂỄỆỈỊỌỎỐỒỔỖỘỚỜỞỠỢỤỦỨỪỬỮỰỲỴỶỸỺỼỾἈἉἊἋἌἍἎἏἘἙἚἛἜἝἨἩἪἫἬἭἮἯἸἹἺἻἼἽἾἿ'::text) || 'ὈὉὊὋὌὍὙὛὝὟὨὩὪὫὬὭὮὯάέήίόύώᾸᾹᾺΆιῈΈῊΉῘῙῚΊῨῩῪΎῬῸΌῺΏΩKÅℲⅠⅤⅩⅬⅭⅮⅯⅰⅴⅹⅼⅽⅾⅿↃⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿⓀⓁⓂⓃⓄⓅⓆⓇⓈⓉⓊⓋⓌⓍ'::text) || 'ⓎⓏⓐⓑⓒⓓⓔⓕⓖⓗⓘⓙⓚⓛⓜⓝⓞⓟⓠⓡⓢⓣⓤⓥⓦⓧⓨⓩⰀⰁⰂⰃⰄⰅⰆⰇⰈⰉⰊⰋⰌⰍⰎⰏⰐⰑⰒⰓⰔⰕⰖⰗⰘⰙⰚⰛⰜⰝⰞⰟⰠⰡⰢⰣⰤⰥⰦⰧⰨⰩⰪⰫⰬⰭⰮⰯⱠⱢⱣⱤⱧⱩⱫⱭⱮⱯⱰⱲⱵⱾ'::text) || 'ⱿⲀⲂⲄⲆⲈⲊⲌⲎⲐⲒⲔⲖⲘⲚⲜⲞⲠⲢⲤⲦⲨⲪⲬⲮⲰⲲⲴⲶⲸⲺⲼⲾⳀⳂⳄⳆⳈⳊⳌⳎⳐⳒⳔⳖⳘⳚⳜⳞⳠⳢⳫⳭⳲꙀꙂꙄꙆꙈꙊꙌꙎꙐꙒꙔꙖꙘꙚꙜꙞꙠꙢꙤꙦꙨꙪꙬꚀꚂꚄꚆꚈꚊꚌꚎꚐꚒꚔꚖꚘ'::text) || 'ꚚꜢꜤꜦꜨꜪꜬꜮꜲꜴꜶꜸꜺꜼꜾꝀꝂꝄꝆꝈꝊꝌꝎꝐꝒꝔꝖꝘꝚꝜꝞꝠꝢꝤꝦꝨꝪꝬꝮꝹꝻꝽꝾꞀꞂꞄꞆꞋꞍꞐꞒꞖꞘꞚꞜꞞꞠꞢꞤꞦꞨꞪꞫꞬꞭꞮꞰꞱꞲꞳꞴꞶꞸꞺꞼꞾꟀꟂꟄꟅꟆꟇꟉꟐꟖꟘꟵꭰꭱꭲ'::text) || 'ꭳꭴꭵꭶꭷꭸꭹꭺꭻꭼꭽꭾꭿꮀꮁꮂꮃꮄꮅꮆꮇꮈꮉꮊꮋꮌꮍꮎꮏꮐꮑꮒꮓꮔꮕꮖꮗꮘꮙꮚꮛꮜꮝꮞꮟꮠꮡꮢꮣꮤꮥꮦꮧꮨꮩꮪꮫꮬꮭꮮꮯꮰꮱꮲꮳꮴꮵꮶꮷꮸꮹꮺꮻꮼꮽꮾꮿ！＂＃＄％＆（）＊＋，－．'::text) || '／０１２３４５６７８９：；＜＝＞？＠ＡＢＣＤＥＦＧＨＩＪＫＬＭＮＯＰＱＲＳＴＵＶＷＸＹＺ［＼］＾＿｀ａｂｃｄｅｆｇｈｉｊｋｌｍｎｏｐｑｒｓｔｕｖｗｘｙｚ｛｜｝～'::text) AS given,
    (((((((((((((('abcdefghijklmnopqrstuvwxyzμàáâãäåæçèéêëìíîïðñòóôõöøùúûüýþāăąćĉċčďđēĕėęěĝğġģĥħĩīĭįĵķĺļľłńņň'::text || 'ŋōŏőœŕŗřśŝşšţťŧũūŭůűųŵŷÿźżžsɓƃƅɔƈɖɗƌǝəɛƒɠɣɩɨƙɯɲɵơƣƥʀƨʃƭʈưʊʋƴƶʒƹƽǎǐǒǔǖǘǚǜǟǡǣǥǧǩǫǭǯǵƕƿǹǻǽǿȁȃ'::text) || 'ȅȇȉȋȍȏȑȓȕȗșțȝȟƞȣȥȧȩȫȭȯȱȳⱥȼƚⱦɂƀʉʌɇɉɋɍɏͱͳͷϳάέήίόύώαβγδεζηθικλμνξοπρστυφχψωϊϋσϗβθφπϙϛϝϟϡϣϥϧϩϫ'::text) || 'ϭϯκρσθεϸσϻͻͼͽѐёђѓєѕіїјљњћќѝўџабвгдежзийклмнопрстуфхцчшщъыьэюяѡѣѥѧѩѫѭѯѱѳѵѷѹѻѽѿҁҋҍҏґғҕҗҙқҝҟҡ'::text) || 'ңҥҧҩҫҭүұҳҵҷҹһҽҿӏӂӄӆӈӊӌӎӑӓӕӗәӛӝӟӡӣӥӧөӫӭӯӱӳӵӷӹӻӽӿԁԃԅԇԉԋԍԏԑԓԕԗԙԛԝԟԡԣԥԧԩԫԭԯաբգդեզէըթժիլխծկհձղճ'::text) || 'մյնշոչպջռսվտրցւփքօֆⴀⴁⴂⴃⴄⴅⴆⴇⴈⴉⴊⴋⴌⴍⴎⴏⴐⴑⴒⴓⴔⴕⴖⴗⴘⴙⴚⴛⴜⴝⴞⴟⴠⴡⴢⴣⴤⴥⴧⴭꭰꭱꭲꭳꭴꭵꭶꭷꭸꭹꭺꭻꭼꭽꭾꭿꮀꮁꮂꮃꮄꮅꮆꮇꮈꮉꮊꮋꮌꮍꮎ'::text) || 'ꮏꮐꮑꮒꮓꮔꮕꮖꮗꮘꮙꮚꮛꮜꮝꮞꮟꮠꮡꮢꮣꮤꮥꮦꮧꮨꮩꮪꮫꮬꮭꮮꮯꮰꮱꮲꮳꮴꮵꮶꮷꮸꮹꮺꮻꮼꮽꮾꮿᏸᏹᏺᏻᏼᏽᏰᏱᏲᏳᏴᏵвдосттъѣꙋაბგდევზთიკლმნოპჟრსტუ'::text) || 'ფქღყშჩცძწჭხჯჰჱჲჳჴჵჶჷჸჹჺჽჾჿḁḃḅḇḉḋḍḏḑḓḕḗḙḛḝḟḡḣḥḧḩḫḭḯḱḳḵḷḹḻḽḿṁṃṅṇṉṋṍṏṑṓṕṗṙṛṝṟṡṣṥṧṩṫṭṯṱṳṵṷṹṻṽṿ'::text) || 'ẁẃẅẇẉẋẍẏẑẓẕṡạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịọỏốồổỗộớờởỡợụủứừửữựỳỵỷỹỻỽỿἀἁἂἃἄἅἆἇἐἑἒἓἔἕἠἡἢἣἤἥἦἧἰἱἲἳἴἵἶἷ'::text) || 'ὀὁὂὃὄὅὑὓὕὗὠὡὢὣὤὥὦὧάέήίόύώᾰᾱὰάιὲέὴήῐῑὶίῠῡὺύῥὸόὼώωkåⅎivxlcdmivxlcdmↄabcdefghijklmnopqrstuvwx'::text) || 'yzabcdefghijklmnopqrstuvwxyzⰰⰱⰲⰳⰴⰵⰶⰷⰸⰹⰺⰻⰼⰽⰾⰿⱀⱁⱂⱃⱄⱅⱆⱇⱈⱉⱊⱋⱌⱍⱎⱏⱐⱑⱒⱓⱔⱕⱖⱗⱘⱙⱚⱛⱜⱝⱞⱟⱡɫᵽɽⱨⱪⱬɑɱɐɒⱳⱶȿ'::text) || 'ɀⲁⲃⲅⲇⲉⲋⲍⲏⲑⲓⲕⲗⲙⲛⲝⲟⲡⲣⲥⲧⲩⲫⲭⲯⲱⲳⲵⲷⲹⲻⲽⲿⳁⳃⳅⳇⳉⳋⳍⳏⳑⳓⳕⳗⳙⳛⳝⳟⳡⳣⳬⳮⳳꙁꙃꙅꙇꙉꙋꙍꙏꙑꙓꙕꙗꙙꙛꙝꙟꙡꙣꙥꙧꙩꙫꙭꚁꚃꚅꚇꚉꚋꚍꚏꚑꚓꚕꚗꚙ'::text) || 'ꚛꜣꜥꜧꜩꜫꜭꜯꜳꜵꜷꜹꜻꜽꜿꝁꝃꝅꝇꝉꝋꝍꝏꝑꝓꝕꝗꝙꝛꝝꝟꝡꝣꝥꝧꝩꝫꝭꝯꝺꝼᵹꝿꞁꞃꞅꞇꞌɥꞑꞓꞗꞙꞛꞝꞟꞡꞣꞥꞧꞩɦɜɡɬɪʞʇʝꭓꞵꞷꞹꞻꞽꞿꟁꟃꞔʂᶎꟈꟊꟑꟗꟙꟶᎠᎡᎢ'::text) || 'ᎣᎤᎥᎦᎧᎨᎩᎪᎫᎬᎭᎮᎯᎰᎱᎲᎳᎴᎵᎶᎷᎸᎹᎺᎻᎼᎽᎾᎿᏀᏁᏂᏃᏄᏅᏆᏇᏈᏉᏊᏋᏌᏍᏎᏏᏐᏑᏒᏓᏔᏕᏖᏗᏘᏙᏚᏛᏜᏝᏞᏟᏠᏡᏢᏣᏤᏥᏦᏧᏨᏩᏪᏫᏬᏭᏮᏯ!"#$%&()*+,-.'::text) || '/0123456789:;<=>?@abcdefghijklmnopqrstuvwxyz[\]^_`abcdefghijklmnopqrstuvwxyz{|}~'::text) AS folded;


--
-- Name: log; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.log (
    team_id bigint NOT NULL,
    rev bigint NOT NULL,
    tag bigint NOT NULL,
    at bigint NOT NULL,
    type text NOT NULL,
    actor bigint NOT NULL,
    author text NOT NULL,
    weight bigint NOT NULL,
    member_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    number bigint NOT NULL,
    detail text NOT NULL,
    note text DEFAULT ''::text NOT NULL
);


--
-- Name: marks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.marks (
    member_id bigint NOT NULL,
    filter text NOT NULL,
    team_id bigint NOT NULL,
    rev bigint NOT NULL
);


--
-- Name: members; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.members (
    id bigint NOT NULL,
    team_id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    status text NOT NULL,
    offline boolean DEFAULT false NOT NULL,
    joined_rev bigint NOT NULL,
    expected_at bigint NOT NULL,
    settled_as text DEFAULT ''::text NOT NULL,
    unhandled boolean DEFAULT false NOT NULL,
    actor bigint NOT NULL,
    author text NOT NULL,
    changed_at bigint NOT NULL,
    lifecycle text NOT NULL,
    agent text NOT NULL,
    note text DEFAULT ''::text NOT NULL,
    skills text NOT NULL,
    instructions text NOT NULL,
    superseded boolean DEFAULT false NOT NULL,
    failed_at bigint DEFAULT 0 NOT NULL,
    limited_at bigint DEFAULT 0 NOT NULL,
    limit_alert_at bigint DEFAULT 0 NOT NULL
);


--
-- Name: members_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.members ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.members_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: messages; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.messages (
    team_id bigint NOT NULL,
    number bigint NOT NULL,
    sender_id bigint NOT NULL,
    sender text NOT NULL,
    addressee text NOT NULL,
    source text NOT NULL,
    mode text NOT NULL,
    hold boolean NOT NULL,
    reply_to bigint NOT NULL,
    replaces bigint NOT NULL,
    sent_at bigint NOT NULL,
    message_type text NOT NULL,
    body text NOT NULL,
    about text DEFAULT ''::text NOT NULL,
    forwarded_from text DEFAULT ''::text NOT NULL,
    forward_note text DEFAULT ''::text NOT NULL,
    options text DEFAULT ''::text NOT NULL,
    scope text DEFAULT ''::text NOT NULL
);


--
-- Name: notifications; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.notifications (
    target text NOT NULL,
    alert text NOT NULL,
    team_id bigint NOT NULL,
    raised_at bigint NOT NULL,
    ended_at bigint DEFAULT 0 NOT NULL,
    claimed_until bigint DEFAULT 0 NOT NULL,
    sent_at bigint DEFAULT 0 NOT NULL,
    content text NOT NULL
);


--
-- Name: outside; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.outside (
    team_id bigint NOT NULL,
    "position" bigint NOT NULL
);


--
-- Name: reservations; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.reservations (
    team_id bigint NOT NULL,
    path text NOT NULL COLLATE pg_catalog."C",
    member_id bigint NOT NULL,
    expires_at bigint NOT NULL,
    note text NOT NULL,
    path_key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: paths_freed; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.paths_freed AS
 SELECT reservations.team_id,
    reservations.member_id
   FROM public.reservations
  WHERE false;


--
-- Name: permissions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.permissions (
    team_id bigint NOT NULL,
    scope text NOT NULL
);


--
-- Name: purges; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.purges (
    team bigint NOT NULL,
    at bigint NOT NULL
);


--
-- Name: reads; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.reads (
    member_id bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    team_id bigint NOT NULL,
    version bigint NOT NULL,
    told bigint NOT NULL,
    at bigint NOT NULL
);


--
-- Name: receipts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.receipts (
    member_id bigint NOT NULL,
    message bigint NOT NULL,
    team_id bigint NOT NULL,
    state text NOT NULL,
    urgency bigint NOT NULL,
    size bigint NOT NULL,
    rounds bigint DEFAULT 0 NOT NULL,
    due_at bigint DEFAULT 0 NOT NULL,
    delivered_at bigint DEFAULT 0 NOT NULL,
    consumed_at bigint DEFAULT 0 NOT NULL
);


--
-- Name: replays; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.replays (
    caller text NOT NULL,
    key text NOT NULL,
    team_id bigint NOT NULL,
    at bigint NOT NULL,
    arguments text NOT NULL,
    result text NOT NULL
);


--
-- Name: roster; Type: VIEW; Schema: public; Owner: -
--

CREATE VIEW public.roster AS
 SELECT t.handle AS team,
    m.name AS member,
    m.role,
    m.status,
    m.note
   FROM (public.members m
     JOIN public.teams t ON ((t.id = m.team_id)))
  WHERE ((m.role <> 'user'::text) AND (NOT m.superseded));


--
-- Name: rounds; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.rounds (
    team_id bigint NOT NULL,
    task bigint NOT NULL,
    round bigint NOT NULL,
    owner text NOT NULL,
    submitted_at bigint NOT NULL,
    outcome text DEFAULT ''::text NOT NULL,
    outcome_at bigint DEFAULT 0 NOT NULL,
    verdict text DEFAULT ''::text NOT NULL,
    reviewer text DEFAULT ''::text NOT NULL,
    note text DEFAULT ''::text NOT NULL,
    evidence text DEFAULT ''::text NOT NULL
);


--
-- Name: search_docs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.search_docs (
    id bigint NOT NULL,
    team_id bigint NOT NULL,
    entry_id bigint NOT NULL,
    stamp bigint NOT NULL,
    part bigint DEFAULT 0 NOT NULL
);


--
-- Name: search_docs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.search_docs ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.search_docs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: search_positions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.search_positions (
    team_id bigint NOT NULL,
    rev bigint NOT NULL,
    walking boolean NOT NULL,
    last_key text NOT NULL,
    steps bigint DEFAULT 0 NOT NULL
);


--
-- Name: search_terms; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.search_terms (
    docid bigint NOT NULL,
    terms bigint[] NOT NULL
);


--
-- Name: secrets; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.secrets (
    hash text NOT NULL,
    token_id bigint NOT NULL
);


--
-- Name: sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sessions (
    hash text NOT NULL,
    kind text NOT NULL,
    token_id bigint NOT NULL,
    expires_at bigint NOT NULL
);


--
-- Name: sightings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.sightings (
    member_id bigint NOT NULL,
    team_id bigint NOT NULL,
    last_seen bigint NOT NULL
);


--
-- Name: task_counts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.task_counts (
    team_id bigint NOT NULL,
    status text NOT NULL,
    tasks bigint NOT NULL
);


--
-- Name: tasks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tasks (
    team_id bigint NOT NULL,
    number bigint NOT NULL,
    status text NOT NULL,
    owner_id bigint NOT NULL,
    parent bigint NOT NULL,
    open_blockers bigint NOT NULL,
    progress_current bigint NOT NULL,
    progress_total bigint NOT NULL,
    edits bigint DEFAULT 0 NOT NULL,
    actor bigint NOT NULL,
    author text NOT NULL,
    created_at bigint NOT NULL,
    updated_at bigint NOT NULL,
    subject text NOT NULL,
    context_keys text DEFAULT ''::text NOT NULL,
    technical_note text DEFAULT ''::text NOT NULL,
    description text NOT NULL,
    reviewer_id bigint DEFAULT 0 NOT NULL,
    stage text DEFAULT ''::text NOT NULL,
    round bigint DEFAULT 0 NOT NULL,
    failures bigint DEFAULT 0 NOT NULL,
    paths text DEFAULT ''::text NOT NULL,
    evidence text DEFAULT ''::text NOT NULL,
    former_owner bigint DEFAULT 0 NOT NULL,
    status_at bigint DEFAULT 0 NOT NULL
);


--
-- Name: teamboard_format; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.teamboard_format (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);


--
-- Name: teamboard_format_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.teamboard_format ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.teamboard_format_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: teams_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.teams ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.teams_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: tokens; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.tokens (
    id bigint NOT NULL,
    kind text NOT NULL,
    team_id bigint NOT NULL,
    member_id bigint NOT NULL,
    created_at bigint NOT NULL,
    revoked boolean DEFAULT false NOT NULL,
    label text NOT NULL,
    revoked_at bigint DEFAULT 0 NOT NULL
);


--
-- Name: tokens_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

ALTER TABLE public.tokens ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.tokens_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: untold_tasks; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.untold_tasks (
    team_id bigint NOT NULL,
    task bigint NOT NULL,
    actor bigint NOT NULL
);


--
-- Name: usage_sessions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_sessions (
    member_id bigint NOT NULL,
    name text NOT NULL,
    team_id bigint NOT NULL,
    reported_at bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost bigint NOT NULL,
    priced boolean NOT NULL
);


--
-- Name: usage_totals; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.usage_totals (
    team_id bigint NOT NULL,
    kind text NOT NULL,
    subject bigint NOT NULL,
    reported_at bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    cost bigint NOT NULL,
    priced boolean NOT NULL,
    unpriced bigint NOT NULL,
    unpriced_at bigint NOT NULL
);


--
-- Name: versions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.versions (
    entry_id bigint NOT NULL,
    version bigint NOT NULL,
    written_by text NOT NULL,
    written_at bigint NOT NULL,
    size bigint NOT NULL,
    value text
);


--
-- Name: waits; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.waits (
    node bigint NOT NULL,
    number bigint NOT NULL,
    team_id bigint NOT NULL,
    member_id bigint NOT NULL,
    kind text NOT NULL,
    began_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    ended_at bigint NOT NULL,
    awaited text NOT NULL
);


--
-- Data for Name: activity; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.activity (member_id, last_line, team_id, at, lines) FROM stdin;
\.


--
-- Data for Name: blockers; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.blockers (team_id, task, blocker) FROM stdin;
1	2	1
\.


--
-- Data for Name: diffs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.diffs (team_id, task, diff) FROM stdin;
\.


--
-- Data for Name: dropped_files; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.dropped_files (path, folder, content, saved_at, seen_at) FROM stdin;
\.


--
-- Data for Name: entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.entries (id, team_id, key, version, deleted, actor, written_by, written_at, value) FROM stdin;
1	1	notes	3	f	3	ada	1798593957363	naïve 設計 "quoted" \\ \t\r\n😀
2	1	gone	1	t	2	lead	1798593957377	
3	1	once	1	f	2	lead	1798593957387	v
4	1	ci/status	1	f	0	ci	1798593957663	green
\.


--
-- Data for Name: inboxes; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.inboxes (member_id, team_id, unread, queued, queued_bytes, steers, holds, terminal_state, terminal_listening, terminal_at, terminal_detail) FROM stdin;
1	1	0	0	0	0	0		f	0	
2	1	0	0	0	0	0		f	0	
4	1	0	0	0	0	0		f	0	
3	1	1	2	23	1	1		f	0	
\.


--
-- Data for Name: inputs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.inputs (team_id, task, key, stale, untold, used_version) FROM stdin;
1	1	notes	f	f	-1
\.


--
-- Data for Name: leases; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.leases (member_id, team_id, holder, expires_at) FROM stdin;
\.


--
-- Data for Name: log; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.log (team_id, rev, tag, at, type, actor, author, weight, member_id, name, number, detail, note) FROM stdin;
1	1	33348689	1798593957298	team.updated	0		1	0		0		
1	2	865188179	1798593957298	member.added	1	user	2	2	lead	0	starting	
1	3	269744868	1798593957298	member.added	1	user	2	3	ada	0	starting	
1	4	890676247	1798593957298	member.added	1	user	2	4	bob	0	starting	
1	5	254780091	1798593957345	key.written	3	ada	1	0	notes	1	first	
1	6	370952559	1798593957358	key.written	3	ada	1	0	notes	2	first\nsecond	
1	7	898532083	1798593957363	key.written	3	ada	1	0	notes	3	naïve 設計 "quoted" \\ \t\r\n😀	
1	8	330256290	1798593957367	key.written	3	ada	1	0	gone	1	soon	
1	9	789659633	1798593957377	key.deleted	2	lead	1	0	gone	1		
1	10	23385965	1798593957387	key.written	2	lead	1	0	once	1	v	
1	11	780657687	1798593957392	task.created	2	lead	2	0		1	pending	
1	12	971852273	1798593957392	task.created	2	lead	2	0		2	pending	
1	13	822694677	1798593957405	task.updated	3	ada	2	3		1	in_progress	
1	14	215673347	1798593957405	member.status	3	ada	2	3	ada	0	busy	
1	15	279621095	1798593957485	token.revoked	0		0	4		4		
1	16	538443410	1798593957663	key.written	0	ci	1	0	ci/status	1	green	
1	17	482418748	1798593957676	message.sent	2	lead	1	3	ada	1	followup	
1	18	269127820	1798593957687	message.sent	2	lead	1	3	ada	2	steer	
\.


--
-- Data for Name: marks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.marks (member_id, filter, team_id, rev) FROM stdin;
4	list_blackboard	1	14
\.


--
-- Data for Name: members; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.members (id, team_id, name, name_key, role, status, offline, joined_rev, expected_at, settled_as, unhandled, actor, author, changed_at, lifecycle, agent, note, skills, instructions, superseded, failed_at, limited_at, limit_alert_at) FROM stdin;
1	1	user	user	user	starting	f	4	1798593957298		f	0	user	1798593957298	persistent					f	0	0	0
2	1	lead	lead	lead	starting	f	4	1798593957298		f	1	user	1798593957298	persistent					f	0	0	0
4	1	bob	bob	member	starting	f	4	1798593957298		f	1	user	1798593957298	persistent					f	0	0	0
3	1	ada	ada	member	busy	f	4	1798593957298		f	3	ada	1798593957405	persistent					f	0	0	0
\.


--
-- Data for Name: messages; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.messages (team_id, number, sender_id, sender, addressee, source, mode, hold, reply_to, replaces, sent_at, message_type, body, about, forwarded_from, forward_note, options, scope) FROM stdin;
1	1	2	lead	ada	lead	followup	f	0	0	1798593957676		No hurry					
1	2	2	lead	ada	lead	steer	t	0	0	1798593957687		Use four tables					
\.


--
-- Data for Name: notifications; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.notifications (target, alert, team_id, raised_at, ended_at, claimed_until, sent_at, content) FROM stdin;
\.


--
-- Data for Name: outside; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.outside (team_id, "position") FROM stdin;
1	1
\.


--
-- Data for Name: permissions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.permissions (team_id, scope) FROM stdin;
\.


--
-- Data for Name: pieces; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.pieces (entry_id, ends_at, text) FROM stdin;
\.


--
-- Data for Name: purges; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.purges (team, at) FROM stdin;
\.


--
-- Data for Name: reads; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.reads (member_id, key, team_id, version, told, at) FROM stdin;
3	notes	1	3	3	1798593957425338460
\.


--
-- Data for Name: receipts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.receipts (member_id, message, team_id, state, urgency, size, rounds, due_at, delivered_at, consumed_at) FROM stdin;
3	1	1	queued	0	8	0	0	0	0
3	2	1	queued	4	15	0	0	0	0
\.


--
-- Data for Name: replays; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.replays (caller, key, team_id, at, arguments, result) FROM stdin;
member 2 4	first	1	1798593957387	108f60679f42a87efe7032ee45c28cf918baf537834b716476efd46c6737691d	{"key":"once","version":1}
\.


--
-- Data for Name: reservations; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.reservations (team_id, path, member_id, expires_at, note, path_key) FROM stdin;
1	src	3	1798595757427		src
\.


--
-- Data for Name: rounds; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.rounds (team_id, task, round, owner, submitted_at, outcome, outcome_at, verdict, reviewer, note, evidence) FROM stdin;
\.


--
-- Data for Name: search_docs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.search_docs (id, team_id, entry_id, stamp, part) FROM stdin;
1	1	1	6	0
2	1	2	3	0
3	1	3	2	0
\.


--
-- Data for Name: search_positions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.search_positions (team_id, rev, walking, last_key, steps) FROM stdin;
1	14	f	once	2
\.


--
-- Data for Name: search_terms; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.search_terms (docid, terms) FROM stdin;
1	{6578019798053657035,4055574939039757242,7257202708245032216,748825974928223374,4640792180759964015,4445354827247065585,4640777337352983166}
2	{}
3	{8286271595501388757,8285848283524622135,5408038099922659725,3678729017047494258}
\.


--
-- Data for Name: secrets; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.secrets (hash, token_id) FROM stdin;
27d9759ed11049b191d4445d6ade2a6afdc91c5999809285361ffaff32452cec	1
23d6d9d07a4eef22941791ce48a8b6127bfac1304e3470da1e822dd5a5bca6ed	2
fa47dbba6220fb4049112dfef382e1fb9de572e9f765271668e94e8cf2617cea	3
6aab4da36e1a94f5efc95a2f7b10bf42f17e78f02d74f8db4e7c7a4de0ebd620	5
\.


--
-- Data for Name: sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sessions (hash, kind, token_id, expires_at) FROM stdin;
\.


--
-- Data for Name: sightings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.sightings (member_id, team_id, last_seen) FROM stdin;
3	1	1798593957456
4	1	1798593957465
2	1	1798593957687
\.


--
-- Data for Name: task_counts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.task_counts (team_id, status, tasks) FROM stdin;
1	pending	1
1	in_progress	1
\.


--
-- Data for Name: tasks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.tasks (team_id, number, status, owner_id, parent, open_blockers, progress_current, progress_total, edits, actor, author, created_at, updated_at, subject, context_keys, technical_note, description, reviewer_id, stage, round, failures, paths, evidence, former_owner, status_at) FROM stdin;
1	2	pending	0	0	1	0	0	0	2	lead	1798593957392	1798593957392	Build				0		0	0			0	1798593957392
1	1	in_progress	3	0	0	0	0	1	3	ada	1798593957392	1798593957405	Survey				0		0	0			0	1798593957405
\.


--
-- Data for Name: teamboard_format; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.teamboard_format (id, version_id, is_applied, tstamp) FROM stdin;
1	0	t	2026-12-30 01:25:56.908577
2	1	t	2026-12-30 01:25:56.920015
3	2	t	2026-12-30 01:25:57.049352
\.


--
-- Data for Name: teams; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.teams (id, uid, name, handle, handle_key, creator, created_at, closed_at, closed_by, paused_at, resumed_at, write_policy, max_members, offline_after, stall_after, steer_sources, last_message, stall_rev, stall_why, prompt, budget_cost, budget_tokens, budget_set_at, budget_warned_at, budget_reached_at, loop_brake, chatter, loop_message, looped_at, stall_alert_rev, stall_alert_at, review, merge_queue, agents, finished_at, finished_by, finished_summary, draft) FROM stdin;
1	5fh3nvsl	team-4	team-4	team-4	0	1798593957298	0		0	0	open	1000	86400000	3600000	user,lead,agent-message,subagent-settled,system	2	0		Ship it	0	0	0	0	0	f	2	0	0	0	0	none	f		0			0
\.


--
-- Data for Name: tokens; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.tokens (id, kind, team_id, member_id, created_at, revoked, label, revoked_at) FROM stdin;
1	member	1	2	1798593957298	f		0
2	member	1	3	1798593957298	f		0
3	member	1	4	1798593957298	f		0
4	member	1	4	1798593957474	t		1798593957484
5	viewer	1	0	1798593957490	f		0
\.


--
-- Data for Name: untold_tasks; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.untold_tasks (team_id, task, actor) FROM stdin;
\.


--
-- Data for Name: usage_sessions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.usage_sessions (member_id, name, team_id, reported_at, input_tokens, output_tokens, cost, priced) FROM stdin;
\.


--
-- Data for Name: usage_totals; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.usage_totals (team_id, kind, subject, reported_at, input_tokens, output_tokens, cost, priced, unpriced, unpriced_at) FROM stdin;
\.


--
-- Data for Name: versions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.versions (entry_id, version, written_by, written_at, size, value) FROM stdin;
1	1	ada	1798593957345	5	\N
1	2	ada	1798593957358	12	first\nsecond
2	1	ada	1798593957367	4	soon
\.


--
-- Data for Name: waits; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.waits (node, number, team_id, member_id, kind, began_at, expires_at, ended_at, awaited) FROM stdin;
\.


--
-- Name: entries_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.entries_id_seq', 4, true);


--
-- Name: members_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.members_id_seq', 4, true);


--
-- Name: search_docs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.search_docs_id_seq', 3, true);


--
-- Name: teamboard_format_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.teamboard_format_id_seq', 3, true);


--
-- Name: teams_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.teams_id_seq', 1, true);


--
-- Name: tokens_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.tokens_id_seq', 5, true);


--
-- Name: activity activity_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.activity
    ADD CONSTRAINT activity_pkey PRIMARY KEY (member_id, last_line);


--
-- Name: blockers blockers_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.blockers
    ADD CONSTRAINT blockers_pkey PRIMARY KEY (team_id, task, blocker);


--
-- Name: diffs diffs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.diffs
    ADD CONSTRAINT diffs_pkey PRIMARY KEY (team_id, task);


--
-- Name: dropped_files dropped_files_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.dropped_files
    ADD CONSTRAINT dropped_files_pkey PRIMARY KEY (path, folder);


--
-- Name: entries entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_pkey PRIMARY KEY (id);


--
-- Name: entries entries_team_id_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.entries
    ADD CONSTRAINT entries_team_id_key_key UNIQUE (team_id, key);


--
-- Name: inboxes inboxes_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inboxes
    ADD CONSTRAINT inboxes_pkey PRIMARY KEY (member_id);


--
-- Name: inputs inputs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.inputs
    ADD CONSTRAINT inputs_pkey PRIMARY KEY (team_id, task, key);


--
-- Name: leases leases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (member_id);


--
-- Name: log log_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.log
    ADD CONSTRAINT log_pkey PRIMARY KEY (team_id, rev);


--
-- Name: marks marks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (member_id, filter);


--
-- Name: members members_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (id);


--
-- Name: members members_team_id_name_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_team_id_name_key_key UNIQUE (team_id, name_key);


--
-- Name: messages messages_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (team_id, number);


--
-- Name: notifications notifications_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.notifications
    ADD CONSTRAINT notifications_pkey PRIMARY KEY (target, alert);


--
-- Name: outside outside_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.outside
    ADD CONSTRAINT outside_pkey PRIMARY KEY (team_id);


--
-- Name: permissions permissions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.permissions
    ADD CONSTRAINT permissions_pkey PRIMARY KEY (team_id, scope);


--
-- Name: pieces pieces_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.pieces
    ADD CONSTRAINT pieces_pkey PRIMARY KEY (entry_id, ends_at);


--
-- Name: purges purges_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.purges
    ADD CONSTRAINT purges_pkey PRIMARY KEY (team);


--
-- Name: reads reads_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reads
    ADD CONSTRAINT reads_pkey PRIMARY KEY (member_id, key);


--
-- Name: receipts receipts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (member_id, message);


--
-- Name: replays replays_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.replays
    ADD CONSTRAINT replays_pkey PRIMARY KEY (caller, key);


--
-- Name: reservations reservations_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.reservations
    ADD CONSTRAINT reservations_pkey PRIMARY KEY (team_id, path);


--
-- Name: rounds rounds_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.rounds
    ADD CONSTRAINT rounds_pkey PRIMARY KEY (team_id, task, round);


--
-- Name: search_docs search_docs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.search_docs
    ADD CONSTRAINT search_docs_pkey PRIMARY KEY (id);


--
-- Name: search_positions search_positions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.search_positions
    ADD CONSTRAINT search_positions_pkey PRIMARY KEY (team_id);


--
-- Name: search_terms search_terms_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.search_terms
    ADD CONSTRAINT search_terms_pkey PRIMARY KEY (docid);


--
-- Name: secrets secrets_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.secrets
    ADD CONSTRAINT secrets_pkey PRIMARY KEY (hash);


--
-- Name: sessions sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);


--
-- Name: sightings sightings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.sightings
    ADD CONSTRAINT sightings_pkey PRIMARY KEY (member_id);


--
-- Name: task_counts task_counts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.task_counts
    ADD CONSTRAINT task_counts_pkey PRIMARY KEY (team_id, status);


--
-- Name: tasks tasks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (team_id, number);


--
-- Name: teamboard_format teamboard_format_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.teamboard_format
    ADD CONSTRAINT teamboard_format_pkey PRIMARY KEY (id);


--
-- Name: teams teams_handle_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_handle_key UNIQUE (handle);


--
-- Name: teams teams_handle_key_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_handle_key_key UNIQUE (handle_key);


--
-- Name: teams teams_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_pkey PRIMARY KEY (id);


--
-- Name: tokens tokens_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);


--
-- Name: untold_tasks untold_tasks_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.untold_tasks
    ADD CONSTRAINT untold_tasks_pkey PRIMARY KEY (team_id, task);


--
-- Name: usage_sessions usage_sessions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_sessions
    ADD CONSTRAINT usage_sessions_pkey PRIMARY KEY (member_id, name);


--
-- Name: usage_totals usage_totals_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.usage_totals
    ADD CONSTRAINT usage_totals_pkey PRIMARY KEY (team_id, kind, subject);


--
-- Name: versions versions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.versions
    ADD CONSTRAINT versions_pkey PRIMARY KEY (entry_id, version);


--
-- Name: waits waits_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (node, number);


--
-- Name: activity_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX activity_by_age ON public.activity USING btree (team_id, at);


--
-- Name: blockers_by_blocker; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX blockers_by_blocker ON public.blockers USING btree (team_id, blocker, task);


--
-- Name: inboxes_at_a_prompt; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX inboxes_at_a_prompt ON public.inboxes USING btree (team_id) WHERE (terminal_state = 'permission'::text);


--
-- Name: inboxes_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX inboxes_by_team ON public.inboxes USING btree (team_id, member_id);


--
-- Name: inputs_by_key; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX inputs_by_key ON public.inputs USING btree (team_id, key, stale);


--
-- Name: inputs_untold; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX inputs_untold ON public.inputs USING btree (team_id) WHERE untold;


--
-- Name: leases_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX leases_by_team ON public.leases USING btree (team_id);


--
-- Name: log_of_keys; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX log_of_keys ON public.log USING btree (team_id, rev) WHERE (type = ANY (ARRAY['key.written'::text, 'key.deleted'::text]));


--
-- Name: log_of_members; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX log_of_members ON public.log USING btree (team_id, member_id, rev) WHERE (substr(type, 1, 3) = 'mem'::text);


--
-- Name: marks_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX marks_by_team ON public.marks USING btree (team_id, member_id);


--
-- Name: members_by_role; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX members_by_role ON public.members USING btree (team_id, role);


--
-- Name: members_failed; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX members_failed ON public.members USING btree (team_id) WHERE (status = 'failed'::text);


--
-- Name: members_in_order; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX members_in_order ON public.members USING btree (team_id, id);


--
-- Name: members_limited; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX members_limited ON public.members USING btree (team_id) WHERE (limited_at > 0);


--
-- Name: members_unhandled; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX members_unhandled ON public.members USING btree (team_id) WHERE unhandled;


--
-- Name: messages_about; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX messages_about ON public.messages USING btree (team_id, about) WHERE (about <> ''::text);


--
-- Name: messages_by_sender; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX messages_by_sender ON public.messages USING btree (sender_id, number);


--
-- Name: messages_of_pauses; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX messages_of_pauses ON public.messages USING btree (team_id, number) WHERE (message_type = ANY (ARRAY['pause'::text, 'resume'::text]));


--
-- Name: messages_replying; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX messages_replying ON public.messages USING btree (team_id, reply_to, number) WHERE (reply_to > 0);


--
-- Name: notifications_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX notifications_by_team ON public.notifications USING btree (team_id, ended_at);


--
-- Name: notifications_unsent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX notifications_unsent ON public.notifications USING btree (target, raised_at) WHERE (sent_at = 0);


--
-- Name: outside_by_position; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX outside_by_position ON public.outside USING btree ("position");


--
-- Name: reads_by_key; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reads_by_key ON public.reads USING btree (team_id, key);


--
-- Name: receipts_by_message; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX receipts_by_message ON public.receipts USING btree (team_id, message);


--
-- Name: receipts_of_steers; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX receipts_of_steers ON public.receipts USING btree (member_id, state, urgency DESC, message) WHERE (urgency > 0);


--
-- Name: receipts_queued; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX receipts_queued ON public.receipts USING btree (member_id, message) WHERE (state = 'queued'::text);


--
-- Name: replays_by_age; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX replays_by_age ON public.replays USING btree (team_id, at);


--
-- Name: reservations_by_key; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reservations_by_key ON public.reservations USING btree (team_id, path_key);


--
-- Name: reservations_by_member; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX reservations_by_member ON public.reservations USING btree (member_id);


--
-- Name: search_docs_by_entry; Type: INDEX; Schema: public; Owner: -
--

CREATE UNIQUE INDEX search_docs_by_entry ON public.search_docs USING btree (entry_id, part);


--
-- Name: search_docs_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX search_docs_by_team ON public.search_docs USING btree (team_id, id);


--
-- Name: search_terms_inverted; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX search_terms_inverted ON public.search_terms USING gin (terms);


--
-- Name: secrets_by_token; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX secrets_by_token ON public.secrets USING btree (token_id);


--
-- Name: sightings_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX sightings_by_team ON public.sightings USING btree (team_id);


--
-- Name: tasks_by_owner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tasks_by_owner ON public.tasks USING btree (team_id, owner_id, number);


--
-- Name: tasks_by_parent; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tasks_by_parent ON public.tasks USING btree (team_id, parent, number);


--
-- Name: tasks_by_status; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tasks_by_status ON public.tasks USING btree (team_id, status, number);


--
-- Name: tasks_by_status_at; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tasks_by_status_at ON public.tasks USING btree (team_id, status, status_at DESC, number);


--
-- Name: tasks_open; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tasks_open ON public.tasks USING btree (team_id, owner_id, status, open_blockers, number) WHERE (status = ANY (ARRAY['pending'::text, 'in_progress'::text]));


--
-- Name: teams_by_creator; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX teams_by_creator ON public.teams USING btree (creator, closed_at);


--
-- Name: tokens_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tokens_by_team ON public.tokens USING btree (team_id, member_id);


--
-- Name: tokens_revoked; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX tokens_revoked ON public.tokens USING btree (team_id, revoked_at) WHERE (revoked_at > 0);


--
-- Name: usage_sessions_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX usage_sessions_by_team ON public.usage_sessions USING btree (team_id, member_id);


--
-- Name: waits_by_team; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX waits_by_team ON public.waits USING btree (team_id, ended_at, member_id);


--
-- Name: waits_parked; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX waits_parked ON public.waits USING btree (node) WHERE (ended_at = 0);


--
-- Name: board board_write; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER board_write INSTEAD OF INSERT OR DELETE OR UPDATE ON public.board FOR EACH ROW EXECUTE FUNCTION public.board_write();


--
-- Name: log chatter_ended; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER chatter_ended AFTER INSERT ON public.log FOR EACH ROW WHEN ((substr(new.type, 1, 3) = ANY (ARRAY['key'::text, 'tas'::text]))) EXECUTE FUNCTION public.chatter_ended();


--
-- Name: entry_append entry_append; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER entry_append INSTEAD OF INSERT ON public.entry_append FOR EACH ROW EXECUTE FUNCTION public.entry_append();


--
-- Name: members inbox_opened; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER inbox_opened AFTER INSERT ON public.members FOR EACH ROW EXECUTE FUNCTION public.inbox_opened();


--
-- Name: inputs input_went_stale; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER input_went_stale BEFORE UPDATE OF stale ON public.inputs FOR EACH ROW WHEN ((new.stale AND (NOT old.stale))) EXECUTE FUNCTION public.input_went_stale();


--
-- Name: entries key_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER key_changed AFTER INSERT OR UPDATE ON public.entries FOR EACH ROW EXECUTE FUNCTION public.key_changed();


--
-- Name: members member_added; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER member_added AFTER INSERT ON public.members FOR EACH ROW WHEN ((new.role <> 'user'::text)) EXECUTE FUNCTION public.member_added();


--
-- Name: members member_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER member_changed BEFORE UPDATE OF status, note, offline ON public.members FOR EACH ROW WHEN (((new.status <> old.status) OR (new.note <> old.note) OR (new.offline <> old.offline))) EXECUTE FUNCTION public.member_changed();


--
-- Name: members member_noted; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER member_noted AFTER UPDATE OF status, note ON public.members FOR EACH ROW WHEN (((new.status = ANY (ARRAY['blocked'::text, 'failed'::text])) AND ((new.status <> old.status) OR (new.note <> old.note)))) EXECUTE FUNCTION public.member_noted();


--
-- Name: members member_stopped; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER member_stopped BEFORE UPDATE OF status ON public.members FOR EACH ROW WHEN (((new.status <> old.status) AND (new.status = ANY (ARRAY['done'::text, 'failed'::text, 'removed'::text])))) EXECUTE FUNCTION public.member_stopped();


--
-- Name: receipts message_moved; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER message_moved AFTER UPDATE OF state ON public.receipts FOR EACH ROW WHEN ((new.state <> old.state)) EXECUTE FUNCTION public.message_moved();


--
-- Name: receipts message_sent; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER message_sent AFTER INSERT ON public.receipts FOR EACH ROW EXECUTE FUNCTION public.message_sent();


--
-- Name: paths_freed paths_freed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER paths_freed INSTEAD OF INSERT ON public.paths_freed FOR EACH ROW EXECUTE FUNCTION public.paths_freed();


--
-- Name: roster roster_update; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER roster_update INSTEAD OF UPDATE ON public.roster FOR EACH ROW EXECUTE FUNCTION public.roster_update();


--
-- Name: tokens secrets_revoked; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER secrets_revoked AFTER UPDATE OF revoked ON public.tokens FOR EACH ROW EXECUTE FUNCTION public.secrets_revoked();


--
-- Name: tasks task_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER task_changed AFTER INSERT OR UPDATE OF edits ON public.tasks FOR EACH ROW EXECUTE FUNCTION public.task_changed();


--
-- Name: tasks task_status_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER task_status_changed BEFORE UPDATE OF status ON public.tasks FOR EACH ROW WHEN ((new.status <> old.status)) EXECUTE FUNCTION public.task_status_at();


--
-- Name: teams team_changed; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER team_changed AFTER INSERT OR UPDATE OF paused_at, prompt, stall_rev, closed_at ON public.teams FOR EACH ROW EXECUTE FUNCTION public.team_changed();


--
-- Name: teams team_finished; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER team_finished AFTER UPDATE OF finished_at ON public.teams FOR EACH ROW WHEN ((new.finished_at <> old.finished_at)) EXECUTE FUNCTION public.team_finished();


--
-- Name: teams team_looped; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER team_looped AFTER UPDATE OF loop_message ON public.teams FOR EACH ROW EXECUTE FUNCTION public.team_looped();


--
-- Name: tokens token_revoked; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER token_revoked AFTER UPDATE OF revoked ON public.tokens FOR EACH ROW WHEN ((new.team_id > 0)) EXECUTE FUNCTION public.token_revoked();


--
-- Name: tokens token_revoked_at; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER token_revoked_at BEFORE UPDATE OF revoked ON public.tokens FOR EACH ROW WHEN ((new.revoked AND (NOT old.revoked))) EXECUTE FUNCTION public.token_revoked_at();


--
-- Name: entries value_replaced; Type: TRIGGER; Schema: public; Owner: -
--

CREATE TRIGGER value_replaced AFTER UPDATE OF value ON public.entries FOR EACH ROW WHEN (((NOT old.deleted) AND ((new.version <> old.version) OR new.deleted))) EXECUTE FUNCTION public.value_replaced();


--
-- PostgreSQL database dump complete
--


