BEGIN TRANSACTION;
CREATE TABLE accounts (id TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "accounts" VALUES('56ee327ec96fbbfc','{"id":"56ee327ec96fbbfc","provider":"deepseek","origin":"http://127.0.0.1:35739","top_up_url":null,"reading":{"type":"funds","wallets":[{"currency":"CNY","recharge":"0.20","bonus":"0.00","total":"0.20"}],"currency":"CNY","total":"0.20","can_pay":true},"read_at":"2027-01-02T08:46:12.876863Z","moved_at":"2027-01-02T08:46:11.962484Z","rose_at":null,"used_at":"2027-01-02T08:46:12.838315Z","stopped_early":false}');
CREATE TABLE events (
        at INTEGER NOT NULL, kind TEXT NOT NULL, account TEXT NOT NULL, session TEXT NOT NULL,
        title TEXT NOT NULL, route TEXT NOT NULL, detail TEXT NOT NULL
    );
INSERT INTO "events" VALUES(1798879572,'parked_balance','','session-stored','Port the parser','deepseek-official','Insufficient Balance');
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('settings','{"language":"auto","notifications":true,"proxy":"system","balance":{"snapshots":"every-step","guard":true,"link_currencies":true,"low":{"CNY":"1.5","USD":"0.25","EUR":"0.2"},"critical":{"CNY":"0.25","USD":"0.05","EUR":"0.045"},"plan_low_percent":10},"resume":{"enabled":true,"reset_hours":[5,10,15,20,24],"message":"","all_errors":false,"max_attempts":0,"patterns":[]},"routes":{}}');
INSERT INTO "meta" VALUES('salt','a35e456e74b3e59ba9c87caa0be91f3b');
INSERT INTO "meta" VALUES('keyring','');
CREATE TABLE readings (
        account TEXT NOT NULL, at INTEGER NOT NULL, unit TEXT NOT NULL, value REAL NOT NULL,
        PRIMARY KEY (account, at)
    ) WITHOUT ROWID;
INSERT INTO "readings" VALUES('56ee327ec96fbbfc',1798879571,'CNY',0.2);
CREATE TABLE routes (
        profile TEXT NOT NULL, route TEXT NOT NULL, account TEXT NOT NULL, PRIMARY KEY (profile, route)
    ) WITHOUT ROWID;
INSERT INTO "routes" VALUES('web','deepseek-official','56ee327ec96fbbfc');
CREATE TABLE sessions (
        session TEXT PRIMARY KEY, turn INTEGER NOT NULL, ended_at TEXT NOT NULL, attempted_at TEXT
    ) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('session-stored',1,'2027-01-02T08:46:12.864000+00:00',NULL);
CREATE TABLE spend (
        day TEXT NOT NULL, account TEXT NOT NULL, currency TEXT NOT NULL, session TEXT NOT NULL,
        title TEXT NOT NULL, nanos INTEGER NOT NULL, steps INTEGER NOT NULL,
        PRIMARY KEY (day, account, currency, session)
    ) WITHOUT ROWID;
INSERT INTO "spend" VALUES('2027-01-02','56ee327ec96fbbfc','CNY','session-stored','Port the parser',30000,1);
CREATE TABLE tasks (session TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "tasks" VALUES('session-stored','{"session":"session-stored","turn":1,"place":{"profile":"web","pid":12456,"route":"deepseek-official","title":"Port the parser","cwd":"/projects/parser"},"kind":"balance","cause":"refusal","reason":"Insufficient Balance","since":"2027-01-02T08:46:12.864000Z","parked_at":"2027-01-02T08:46:12.864000Z","steps_used":2,"goal":"goal-97dfe6bc-558f-4f5b-9a51-f6c3681dffba","pending":[{"id":"cb274433-f1e4-4bc3-8f73-9e1c962d8927","target":"next-turn","message":{"content":[{"type":"text","text":"then add tests"}],"source":{"kind":"user","rpcId":"c902f2af-ccd5-4ec6-8738-944257aefb98"},"role":"user","id":"cb274433-f1e4-4bc3-8f73-9e1c962d8927"}}]}');
CREATE INDEX events_by_time ON events (at);
COMMIT;
PRAGMA user_version = 1;
