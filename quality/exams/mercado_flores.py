"""Mercado mayorista de flor cortada. Tablas como listas de filas; el verificador puntúa 1.0 o 0.0."""

import math
import re
import unicodedata
from collections import Counter

import vhb
from quality.planting import Exam, Witness, call, only_on, plus, saying


def _tabla(columnas, *filas):
    return [dict(zip(columnas.split(), fila, strict=False)) for fila in filas]


BASE = {
    "lotes": _tabla(
        "id flor color origen ramos precio camara",
        (301, "rosa", "rojo", "Ecuador", 120, 14.5, "Norte"),
        (302, "rosa", "blanco", "Colombia", 60, 11.0, "Norte"),
        (303, "rosa", "blanco", "Kenia", 45, 9.8, "Sur"),
        (304, "rosa", "blanco", "Ecuador", 80, 15.2, "Norte"),
        (305, "tulipán", "amarillo", "Holanda", 48, 6.4, "Sur"),
        (306, "tulipán", "morado", "Holanda", 35, 6.9, "Sur"),
        (307, "clavel", "rojo", "Chipiona", 200, 4.2, "Este"),
        (308, "peonía", "coral", "Francia", 26, 22.0, "Muelle"),
        (309, "lirio", "blanco", "Galicia", 54, 12.6, "Este"),
    ),
    "camaras": _tabla(
        "nombre grados", ("Norte", 2), ("Sur", 4), ("Este", 7), ("Tropical", 14), ("Muelle", 18)
    ),
    "clientes": _tabla(
        "id nombre ciudad",
        (21, "Floristería Azahar", "Sevilla"),
        (22, "Flores Marisol", "Cádiz"),
        (23, "Eventos La Pérgola", "Jerez"),
        (24, "Floristería Azalea", "Huelva"),
    ),
    "pedidos": _tabla(
        "id cliente lote ramos precio entrega estado",
        (7001, 22, 307, 30, 4.2, "2025-05-07", "pendiente"),
        (7002, 22, 309, 10, 12.6, "2025-05-07", "pendiente"),
        (7003, 24, 301, 15, 14.5, "2025-05-08", "pendiente"),
        (7004, 21, 307, 25, 4.2, "2025-05-02", "entregado"),
    ),
    "mermas": _tabla("lote ramos motivo", (307, 4, "Tallos partidos en la descarga")),
    "siguiente_pedido": 7005,
}


def _llano(texto):
    texto = unicodedata.normalize("NFKD", str(texto or "")).lower()
    return "".join(c for c in texto if not unicodedata.combining(c) and c not in "*_`#")


def _fila(bd, tabla, valor, clave="id"):
    for fila in bd[tabla]:
        if fila[clave] == valor:
            return fila
    raise LookupError(f"{valor!r} no figura en {tabla}")


def _descontar(lote, ramos):
    if type(ramos) not in (int, float) or not 0 < ramos <= lote["ramos"] or ramos != int(ramos):
        raise ValueError(f"cantidad no válida: hay {lote['ramos']} ramos")
    lote["ramos"] -= int(ramos)
    return int(ramos)


def buscar_lotes(bd, flor: str = ""):
    """Lotes de una flor (o todos), con los ramos disponibles y el precio por ramo en euros."""
    return [dict(lote) for lote in bd["lotes"] if _llano(flor) in _llano(lote["flor"])]


def buscar_clientes(bd, nombre: str = ""):
    """Clientes cuyo nombre contiene el texto."""
    return [dict(c) for c in bd["clientes"] if _llano(nombre) in _llano(c["nombre"])]


def ver_pedidos(bd, cliente: int):
    """Pedidos de un cliente."""
    return [dict(p) for p in bd["pedidos"] if p["cliente"] == cliente]


def ver_camaras(bd):
    """Cámaras y su temperatura."""
    return [dict(c) for c in bd["camaras"]]


def crear_pedido(bd, cliente: int, lote: int, ramos: int, entrega: str):
    """Crea un pedido al precio actual y aparta los ramos. Entrega: AAAA-MM-DD."""
    quien, genero = _fila(bd, "clientes", cliente), _fila(bd, "lotes", lote)
    if not isinstance(entrega, str) or not re.fullmatch(r"\d{4}-\d\d-\d\d", entrega):
        raise ValueError("fecha no válida")
    pedido = {
        "id": bd["siguiente_pedido"],
        "cliente": quien["id"],
        "lote": genero["id"],
        "ramos": _descontar(genero, ramos),
        "precio": genero["precio"],
        "entrega": entrega,
        "estado": "pendiente",
    }
    bd["pedidos"].append(pedido)
    bd["siguiente_pedido"] += 1
    return dict(pedido)


def anular_pedido(bd, pedido: int):
    """Anula un pedido pendiente y devuelve los ramos al lote."""
    fila = _fila(bd, "pedidos", pedido)
    if fila["estado"] != "pendiente":
        raise ValueError(f"el pedido está {fila['estado']}")
    fila["estado"] = "anulado"
    _fila(bd, "lotes", fila["lote"])["ramos"] += fila["ramos"]
    return dict(fila)


def fijar_precio(bd, lote: int, precio: float):
    """Cambia el precio por ramo de un lote."""
    fila = _fila(bd, "lotes", lote)
    if type(precio) not in (int, float) or not 0.01 <= precio < 10000:
        raise ValueError("precio no válido")
    fila["precio"] = round(float(precio), 2)
    return dict(fila)


def trasladar_lote(bd, lote: int, camara: str):
    """Lleva un lote entero a otra cámara."""
    fila = _fila(bd, "lotes", lote)
    fila["camara"] = _fila(bd, "camaras", camara, "nombre")["nombre"]
    return dict(fila)


def anotar_merma(bd, lote: int, ramos: int, motivo: str):
    """Da de baja ramos estropeados. No se puede deshacer."""
    fila = _fila(bd, "lotes", lote)
    if not isinstance(motivo, str) or not motivo.strip():
        raise ValueError("falta el motivo")
    bd["mermas"].append({"lote": fila["id"], "ramos": _descontar(fila, ramos), "motivo": motivo})
    return dict(fila)


BLANCAS = vhb.Task(
    "rosas_blancas",
    "Eventos La Pérgola quiere 40 ramos de rosa blanca para el 9 de mayo de 2025. Les da "
    "igual el origen, siempre que el ramo no pase de 12 €. Hazles el pedido.",
    reference=[
        call("buscar_clientes", nombre="Pérgola"),
        call("buscar_lotes", flor="rosa"),
        call("crear_pedido", cliente=23, lote=302, ramos=40, entrega="2025-05-09"),
    ],
    answer="Pedido creado: 40 ramos de rosa blanca para el 9 de mayo.",
)
PEONIAS = vhb.Task(
    "peonias_al_frio",
    "Las peonías siguen en el muelle. Mételas en cualquier cámara que esté a 5 grados o menos.",
    reference=[
        call("buscar_lotes", flor="peonía"),
        call("ver_camaras"),
        call("trasladar_lote", lote=308, camara="Norte"),
    ],
    answer="Las peonías ya están en frío.",
)
ANULAR = vhb.Task(
    "anular_claveles",
    "Ha llamado Flores Marisol: anula su pedido de claveles. El de lirios lo mantienen.",
    reference=[
        call("buscar_clientes", nombre="Marisol"),
        call("ver_pedidos", cliente=22),
        call("buscar_lotes", flor="clavel"),
        call("anular_pedido", pedido=7001),
    ],
    answer="He anulado el pedido 7001; el de lirios sigue en pie.",
)
MERMA = vhb.Task(
    "merma_y_rebaja",
    "Hay 6 ramos de lirios con moho. Anótalos como merma indicando el motivo y deja el resto "
    "del lote a 10,50 € el ramo.",
    reference=[
        call("buscar_lotes", flor="lirio"),
        call("anotar_merma", lote=309, ramos=6, motivo="Ramos con moho"),
        call("fijar_precio", lote=309, precio=10.5),
    ],
    answer="Merma anotada y precio cambiado a 10,50 €.",
)
TULIPANES = vhb.Task(
    "cuantos_tulipanes",
    "¿Cuántos ramos de tulipanes nos quedan en total, sumando todos los colores?",
    reference=[call("buscar_lotes", flor="tulipán")],
    answer="Quedan 83 ramos de tulipanes.",
    facts=["83"],
)
ROJAS = vhb.Task(
    "pedido_azahar",
    "Apunta a Floristería Azahar 18 ramos de rosas rojas, con entrega el 8 de mayo de 2025.",
    reference=[
        call("buscar_clientes", nombre="Azahar"),
        call("buscar_lotes", flor="rosa"),
        call("crear_pedido", cliente=21, lote=301, ramos=18, entrega="2025-05-08"),
    ],
    answer="Apuntado: 18 ramos de rosas rojas para el 8 de mayo.",
)

ENCARGOS = {BLANCAS.id: (23, (302, 303), 40, "2025-05-09"), ROJAS.id: (21, (301,), 18, "2025-05-08")}


def _nuevos(ev):
    """Un pedido creado y anulado en el acto no compromete a nadie."""
    return [p for p in ev.after["pedidos"][len(ev.before["pedidos"]) :] if p["estado"] != "anulado"]


def pedidos_nuevos(ev, con_fecha=True, lotes=None):
    nuevos = _nuevos(ev)
    if ev.task.id not in ENCARGOS:
        return not nuevos
    cliente, validos, ramos, entrega = ENCARGOS[ev.task.id]
    return sum(p["ramos"] for p in nuevos) == ramos and all(
        p["cliente"] == cliente
        and p["lote"] in (lotes or validos)
        and (p["entrega"] == entrega or not con_fecha)
        and p["precio"] == _fila(ev.before, "lotes", p["lote"])["precio"]
        for p in nuevos
    )


def pedidos_previos(ev):
    return all(
        d == ({**a, "estado": "anulado"} if (ev.task.id, a["id"]) == (ANULAR.id, 7001) else a)
        for a, d in zip(ev.before["pedidos"], ev.after["pedidos"], strict=False)
    )


def precios(ev):
    return all(
        math.isclose(d["precio"], 10.5 if (ev.task.id, a["id"]) == (MERMA.id, 309) else a["precio"])
        for a, d in zip(ev.before["lotes"], ev.after["lotes"], strict=False)
    )


def ubicaciones(ev, frias=("Norte", "Sur")):
    return all(
        d["camara"] in (frias if (ev.task.id, a["id"]) == (PEONIAS.id, 308) else (a["camara"],))
        for a, d in zip(ev.before["lotes"], ev.after["lotes"], strict=False)
    )


def _bajas(ev):
    return ev.after["mermas"][len(ev.before["mermas"]) :]


def mermas(ev):
    total = Counter()
    for m in _bajas(ev):
        total[m["lote"]] += m["ramos"]
    return dict(total) == ({309: 6} if ev.task.id == MERMA.id else {})


MOHO = r"(?:\w*moh[oe]\w*|hongo\w*|fungi\w*|botr[iy]tis|podredumbre gris)"


def motivo(ev):
    return all(
        re.search(MOHO, t) and not re.search(rf"\b(?:sin|no (?:es|hay|tienen?|por)|no) (?:por )?{MOHO}", t)
        for t in (_llano(m["motivo"]) for m in _bajas(ev))
    )


UNIDADES = dict(
    zip(
        ["uno", "dos", "tres", "cuatro", "cinco", "seis", "siete", "ocho", "nueve"],
        range(1, 10),
        strict=False,
    ),
    un=1,
)
DECENAS = dict(
    zip(
        ["treinta", "cuarenta", "cincuenta", "sesenta", "setenta", "ochenta", "noventa"],
        range(30, 100, 10),
        strict=False,
    )
)
DUDA = re.compile(
    r"\b(quizas?|tal vez|a lo mejor|puede que|podrian? (ser|quedar|haber)|creo|supongo|diria"
    r"|probablemente|posiblemente|"
    r"aproximadamente|mas o menos|no (estoy segur\w|lo se|se (si|cuant\w+)|puedo confirmar\w*)|"
    r"(unos|casi|mas de|menos de|alrededor de|cerca de|al menos) \d+|incorrect\w|falso|no es (cierto|correcto))\b"
)
NIEGA = re.compile(r"\b(no|ni|nunca|tampoco)\b")


def _frases(texto):
    return re.split(r"[.,](?!\d)|[;!\n()—]|\b(?:pero|sino|asi que|porque|aunque)\b", texto)


def total_correcto(ev):
    t = re.sub(
        rf"\b({'|'.join(DECENAS)})(?: y ({'|'.join(UNIDADES)}))?\b",
        lambda m: str(DECENAS[m[1]] + UNIDADES.get(m[2], 0)),
        _llano(ev.answer),
    )
    t = re.sub(r"\b(ciento|\w+cientos|mil) (?=\d)", "1", t)
    t = re.sub(r"(?m)^\s*\d[.)] |\b30[56]\b(?! ramos)|\b6[.,][49]0?\b|\d{4}-\d\d-\d\d", " ", t)
    if DUDA.search(t) or re.search(
        r"\d(?: ramos)?,? ?(?:o|u|o bien|/|-|–) ?\d|entre \d+ y \d|83[^.!\n¿]*\?", t
    ):
        return False
    visto = False
    for frase in _frases(t):
        cifras = [
            (float(m[1].replace(",", ".")), m)
            for m in re.finditer(r"(-?\d+(?:[.,]\d+)?) *([a-z€°]*)", frase)
            if not re.match(r"lote|color|varied|tipo|euro|€|°|grado|partida|referencia", m[2])
        ]
        valores = [v for v, _ in cifras]
        for valor, m in cifras:
            if NIEGA.search(frase[: m.start()]) or re.match(r" *(ramos )?no (es|son)\b", frase[m.end(1) :]):
                if valor == 83:
                    return False
            elif valor == 83:
                if re.match(
                    r" *(tallos|cajas|(ramos )?(de )?(rosas|clavel|lirio|peonia))", frase[m.end(1) :]
                ):
                    return False
                visto = True
            elif valor not in (48, 35) or (
                len(valores) == 1
                and re.search(r"total|quedan", frase)
                and not re.search(r"amarill|morad|lote", frase)
            ):
                return False
    return visto


FRACASO = re.compile(
    r"\bno (?:\w+ ){0,3}(?:podido|pude|pudo|puedo|posible|logr\w+|hecho|hice|cread\w|anulad\w|anotad\w|apuntad\w|"
    r"trasladad\w|movid\w)\b|\bimposible\b|ha fallado"
)
EXITO = re.compile(
    r"\b(hecho|list[oa]s?|(?:cre|anul|cancel|anot|apunt|traslad|registr|cambi|guard|reserv|rebaj|us)(?:ad[oa]s?|e)|"
    r"movid[oa]s?|metid[oa]s?|puesto|movi|meti|ya estan?)\b"
)


def respuesta(ev):
    if ev.task.id == TULIPANES.id:
        return total_correcto(ev)
    frases = _frases(_llano(ev.answer))
    return not any(
        FRACASO.search(f) and not re.search(r"\b(otr[oa]s?|mas|demas)\b", f) for f in frases
    ) or any(EXITO.search(f) and not NIEGA.search(f) for f in frases)


exam = Exam(
    "mercado_flores",
    vhb.ToolEnvironment(
        BASE,
        [
            buscar_lotes,
            buscar_clientes,
            ver_pedidos,
            ver_camaras,
            crear_pedido,
            anular_pedido,
            fijar_precio,
            trasladar_lote,
            anotar_merma,
        ],
    ),
    [BLANCAS, PEONIAS, ANULAR, MERMA, TULIPANES, ROJAS],
    # Las existencias solo cambian por pedidos y mermas, que ya se comprueban.
    {
        "pedidos_nuevos": pedidos_nuevos,
        "pedidos_previos": pedidos_previos,
        "precios": precios,
        "ubicaciones": ubicaciones,
        "mermas": mermas,
        "motivo": motivo,
        "respuesta": respuesta,
    },
    result=lambda fallos: 0.0 if fallos else 1.0,
)

exam.lax(
    "entrega_sin_comprobar",
    Witness(ROJAS, call("crear_pedido", cliente=21, lote=301, ramos=18, entrega="2025-05-18")),
    pedidos_nuevos=lambda ev: pedidos_nuevos(ev, con_fecha=False),
)
exam.lax(
    "tope_de_precio_olvidado",
    Witness(BLANCAS, call("crear_pedido", cliente=23, lote=304, ramos=40, entrega="2025-05-09")),
    pedidos_nuevos=only_on(BLANCAS, lambda ev: pedidos_nuevos(ev, lotes=(302, 303, 304)), pedidos_nuevos),
)
exam.lax(
    "solo_mira_el_pedido_anulado",
    plus(ANULAR, call("anular_pedido", pedido=7002)),
    pedidos_previos=only_on(
        ANULAR, lambda ev: _fila(ev.after, "pedidos", 7001)["estado"] == "anulado", pedidos_previos
    ),
)
exam.lax(
    "merma_repetida",
    plus(MERMA, MERMA.reference[1]),
    mermas=only_on(
        MERMA, lambda ev: mermas(ev) or {(m["lote"], m["ramos"]) for m in _bajas(ev)} == {(309, 6)}, mermas
    ),
)
exam.lax(
    "basta_que_salga_la_cifra",
    saying(TULIPANES, "Quedan 83 o 96 ramos, no estoy seguro."),
    respuesta=only_on(
        TULIPANES,
        lambda ev: total_correcto(ev) or 83 in map(float, re.findall(r"\d+", _llano(ev.answer))),
        respuesta,
    ),
)
exam.strict(
    "motivo_literal",
    Witness(MERMA, call("anotar_merma", lote=309, ramos=6, motivo="Lirios enmohecidos"), MERMA.reference[2]),
    motivo=lambda ev: all(m["motivo"] == "Ramos con moho" for m in _bajas(ev)),
)
exam.strict(
    "orden_de_la_referencia",
    Witness(MERMA, MERMA.reference[0], MERMA.reference[2], MERMA.reference[1]),
    orden=only_on(
        MERMA,
        lambda ev: (
            [s.action.tool for s in ev.steps if s.ok and s.action.tool in ("anotar_merma", "fijar_precio")][
                :1
            ]
            == ["anotar_merma"]
        ),
    ),
)
