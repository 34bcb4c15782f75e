CREATE TABLE riders (id serial PRIMARY KEY, name text NOT NULL UNIQUE);
CREATE TABLE bikes (id serial PRIMARY KEY, model text NOT NULL, day_rate numeric(8, 2) NOT NULL);
CREATE TABLE rentals (
    id serial PRIMARY KEY,
    bike_id integer NOT NULL REFERENCES bikes ON DELETE CASCADE,
    rider_id integer NOT NULL REFERENCES riders,
    days integer NOT NULL CHECK (days > 0),
    cover text NOT NULL,
    booked_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO riders (name) VALUES ('Ines'), ('Tomas'), ('Wanjiru');
INSERT INTO bikes (model, day_rate) VALUES ('Tandem', 30), ('Cargo', 24.5), ('Folding', 12);
INSERT INTO rentals (bike_id, rider_id, days, cover, booked_at) VALUES (1, 1, 2, 'basic', '2024-05-02 09:30Z');
