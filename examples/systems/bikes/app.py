"""A bike rental's API. It knows nothing of vhb."""

import os
from typing import Annotated, Literal

from fastapi import Depends, FastAPI, HTTPException
from pydantic import BaseModel, Field
from sqlalchemy import create_engine, select
from sqlalchemy.ext.automap import automap_base
from sqlalchemy.orm import Session

engine = create_engine(os.environ["DATABASE_URL"].replace("postgresql:", "postgresql+psycopg:"))
Base = automap_base()
Base.prepare(autoload_with=engine)
Bike, Rider, Rental = Base.classes.bikes, Base.classes.riders, Base.classes.rentals
app = FastAPI()


def transaction():
    with Session(engine) as session, session.begin():
        yield session


Db = Annotated[Session, Depends(transaction)]


class Terms(BaseModel):
    days: int = Field(gt=0, lt=100_000)
    cover: Literal["none", "basic", "full"]


class Booking(BaseModel):
    rider_id: int
    terms: Terms


class Rate(BaseModel):
    day_rate: float = Field(ge=0, lt=100_000)


def find(db, table, key):
    if not (row := db.get(table, key)):
        raise HTTPException(404, f"there is no {key} among the {table.__name__}")
    return row


def shown(row):
    return {column.name: getattr(row, column.name) for column in row.__table__.columns}


@app.get("/bikes")
def list_bikes(db: Db):
    return [shown(bike) for bike in db.scalars(select(Bike))]


@app.get("/riders")
def list_riders(db: Db):
    return [shown(rider) for rider in db.scalars(select(Rider))]


@app.post("/bikes/{bike_id}/rentals", status_code=201)
def rent(bike_id: int, booking: Booking, db: Db):
    bike, rider = find(db, Bike, bike_id), find(db, Rider, booking.rider_id)
    db.add(rental := Rental(bike_id=bike.id, rider_id=rider.id, **booking.terms.model_dump()))
    db.flush()
    return {"id": rental.id, "price": bike.day_rate * rental.days}


@app.patch("/bikes/{bike_id}")
def set_rate(bike_id: int, rate: Rate, db: Db):
    find(db, Bike, bike_id).day_rate = rate.day_rate
    return {"ok": True}


@app.delete("/rentals/{rental_id}", status_code=204)
def cancel(rental_id: int, db: Db):
    db.delete(find(db, Rental, rental_id))
