import pytest
from backsweep.server.exports.formats import FILE_TYPES

AWKWARD = [
    "3",
    "x",
    "x = 0\nlog(x) / x",
    "v = zeros(0)\nsum(v) + x",
    "T = ones((2, 1, 3))\nT.T * 1e308 * 10",
    'p = {"\x00\x1b\u202e": 1}\np["\x00\x1b\u202e"] * 2',
]


@pytest.mark.parametrize("format_", FILE_TYPES)
def test_each_format_comes_with_its_type_and_name_whatever_the_program(client, format_):
    file = FILE_TYPES[format_]
    for source in AWKWARD:
        for mode in ("reverse", "forward"):
            response = client.post("/api/v1/export", json={"source": source, "mode": mode, "format": format_})
            assert response.status_code == 200, (source, mode, response.text)
            assert response.headers["content-type"].partition(";")[0] == file.media_type
            assert response.headers["content-disposition"] == f'attachment; filename="{file.name}"'
            assert "\x00" not in response.text


def test_json_is_the_graph_routes_answer(post):
    assert post("export", source="x*y", format="json") == post("graph", source="x*y")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"source": "x*y"}, "request"),
        ({"source": "x*y", "format": "gif"}, "request"),
        ({"source": "x*(", "format": "svg"}, "syntax"),
        ({"source": "v = ones(20001)\nsum(v)", "format": "csv"}, "limit"),
    ],
)
def test_what_cannot_be_exported_is_a_problem(post, fields, code):
    assert post("export", 422, **fields)["code"] == code


def test_openapi_lists_the_media_types(client):
    responses = client.get("/openapi.json").json()["paths"]["/api/v1/export"]["post"]["responses"]
    assert set(responses["200"]["content"]) == {each.media_type for each in FILE_TYPES.values()}
