import pytest

from radline.domain.documents import Identifier
from radline.store.identity import Identity, compare

ANN = {"name": "Vale, Ann", "birth_date": "1950-02-01", "sex": "female"}
AT_HOME = {**ANN, "phone": "(555) 010-4411"}
ALIAS = (Identifier(number="700", issuer="ELM"),)


@pytest.mark.parametrize(
    ("one", "other", "likeness"),
    [
        (ANN, {}, "same"),
        (ANN, {"name": "ANN M. VALE"}, "same"),
        (ANN, {"name": "Mrs A Vale", "birth_date": "01/02/50"}, "same"),
        (ANN, {"name": "Vále^Ann"}, "same"),
        (ANN, {**ANN, "name": "Brook, Ann"}, "same"),
        (ANN, {**ANN, "sex": "male"}, "same"),
        (ANN, {"name": "Brook, Ann"}, "unsure"),
        (ANN, {**ANN, "name": "Vale, Beth"}, "unsure"),
        ({"name": "Vale, Daniel"}, {"name": "Vale, Danielle"}, "unsure"),
        ({"name": "Vale, Ann B"}, {"name": "Vale, Beth A"}, "unsure"),
        (ANN, {**ANN, "birth_date": "1975-02-01"}, "unsure"),
        ({"name": "Vale, Katherine"}, {"name": "Katharine Vale"}, "same"),
        (ANN, {"sex": "male"}, "unsure"),
        ({}, {"number": "00700"}, "unsure"),
        ({}, {"number": "700.0"}, "unsure"),
        (ANN, {**ANN, "number": "0700"}, "unsure"),
        ({"number": "ab7"}, {"number": "AB-007"}, "unsure"),
        (ANN, {"number": "0700", "name": "Brook, Tom"}, "different"),
        (AT_HOME, {**ANN, "number": "55", "name": "Vale, Nancy", "phone": "+1 555 0104411"}, "unsure"),
        (AT_HOME, {**AT_HOME, "number": "55", "name": "Brook, Ann"}, "unsure"),
        (AT_HOME, {**AT_HOME, "number": "55", "name": "Vale, Tom", "sex": "male"}, "different"),
        (AT_HOME, {**AT_HOME, "number": "55", "name": "Brook, Nancy"}, "different"),
        (AT_HOME, {**ANN, "number": "55", "name": "Vale, Nancy"}, "different"),
        ({}, {"issuer": "ELM"}, "same"),
        ({"issuer": ""}, {"issuer": "ELM"}, "unsure"),
        ({**ANN, "issuer": ""}, {**ANN, "issuer": "ELM"}, "same"),
        ({"issuer": "OAK"}, {"issuer": "ELM"}, "different"),
        ({**ANN, "issuer": "OAK"}, {**ANN, "issuer": "ELM"}, "unsure"),
        ({**ANN, "issuer": "urn:oid:1.2"}, {**ANN, "issuer": "ELM"}, "same"),
        ({"issuer": "ELM"}, {"number": "55", "issuer": "OAK", "aliases": ALIAS}, "same"),
        ({}, {"number": "55", "issuer": "OAK", "aliases": ALIAS}, "unsure"),
        (ANN, {**ANN, "number": "55", "issuer": "OAK", "aliases": ALIAS}, "same"),
    ],
)
def test_two_descriptions_of_a_patient(one, other, likeness):
    one, other = (Identity(**{"number": "700", **fields}) for fields in (one, other))
    assert compare(one, other)[0] == compare(other, one)[0] == likeness
