BEGIN TRANSACTION;
CREATE TABLE accounts (id TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "accounts" VALUES('ef619ccbd01ffd13','{"id":"ef619ccbd01ffd13","provider":"deepseek","origin":"http://127.0.0.1:38945","top_up_url":"https://platform.deepseek.com/top_up","reading":{"type":"funds","wallets":[{"currency":"CNY","recharge":"0.20","bonus":"0.00","total":"0.20"}],"currency":"CNY","total":"0.20","can_pay":true},"read_at":"2027-01-02T09:33:28.702720Z","moved_at":"2027-01-02T09:33:28.021325Z","rose_at":null,"used_at":"2027-01-02T09:33:28.671331Z","stopped_early":false}');
CREATE TABLE events (
        at INTEGER NOT NULL, kind TEXT NOT NULL, account TEXT NOT NULL, session TEXT NOT NULL,
        title TEXT NOT NULL, route TEXT NOT NULL, detail TEXT NOT NULL
    );
INSERT INTO "events" VALUES(1798882408,'parked_balance','','session-stored','Port the parser','deepseek-official','Insufficient Balance');
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('settings','{"language":"auto","notifications":true,"proxy":"system","balance":{"snapshots":"every-step","guard":true,"link_currencies":true,"low":{"CNY":"1.5","USD":"0.25","EUR":"0.2"},"critical":{"CNY":"0.25","USD":"0.05","EUR":"0.045"},"plan_low_percent":10},"resume":{"enabled":true,"reset_hours":[5,10,15,20,24],"message":"","all_errors":false,"max_attempts":0,"patterns":[]},"routes":{}}');
INSERT INTO "meta" VALUES('salt','eb60ca6a3147d7aa119c210d01cdb499');
INSERT INTO "meta" VALUES('keyring','');
CREATE TABLE readings (
        account TEXT NOT NULL, at INTEGER NOT NULL, unit TEXT NOT NULL, value REAL NOT NULL,
        PRIMARY KEY (account, at)
    ) WITHOUT ROWID;
INSERT INTO "readings" VALUES('ef619ccbd01ffd13',1798882408,'CNY',0.2);
CREATE TABLE routes (
        profile TEXT NOT NULL, route TEXT NOT NULL, account TEXT NOT NULL, PRIMARY KEY (profile, route)
    ) WITHOUT ROWID;
INSERT INTO "routes" VALUES('web','deepseek-official','ef619ccbd01ffd13');
CREATE TABLE sessions (
        session TEXT PRIMARY KEY, turn INTEGER NOT NULL, ended_at TEXT NOT NULL, attempted_at TEXT
    ) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('session-stored',1,'2027-01-02T09:33:28.692000+00:00',NULL);
CREATE TABLE spend (
        day TEXT NOT NULL, account TEXT NOT NULL, currency TEXT NOT NULL, session TEXT NOT NULL,
        title TEXT NOT NULL, nanos INTEGER NOT NULL, steps INTEGER NOT NULL,
        PRIMARY KEY (day, account, currency, session)
    ) WITHOUT ROWID;
INSERT INTO "spend" VALUES('2027-01-02','ef619ccbd01ffd13','CNY','session-stored','work',30000,1);
CREATE TABLE tasks (session TEXT PRIMARY KEY, body TEXT NOT NULL);
INSERT INTO "tasks" VALUES('session-stored','{"session":"session-stored","turn":1,"place":{"profile":"web","pid":28098,"route":"deepseek-official","title":"Port the parser","cwd":"/projects/parser"},"kind":"balance","cause":"refusal","reason":"Insufficient Balance","since":"2027-01-02T09:33:28.692000Z","parked_at":"2027-01-02T09:33:28.692000Z","steps_used":2,"goal":"goal-22ee9a90-b7cf-449b-b366-3c7106ddcdb6","pending":[{"id":"27bc17b7-6735-4483-9f71-9d30db483d16","target":"next-turn","message":{"content":[{"type":"text","text":"then add tests"}],"source":{"kind":"user","rpcId":"7011c55c-0e67-4335-94c4-afd21aadb30b"},"role":"user","id":"27bc17b7-6735-4483-9f71-9d30db483d16"}}]}');
CREATE INDEX events_by_time ON events (at);
COMMIT;
PRAGMA user_version = 1;
