"""One spelling for each molecule, and for each polymer however its repeat unit is written."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise
from typing import NamedTuple

from rdkit import Chem, rdBase

OK = "ok"
BLANK = "the SMILES is blank"
RING_BACKBONE_ATOMS = 24  # the least in the ring that stands for a polymer, so that it is locally like a chain
MOST_ATOMS = 1000  # other than hydrogen; Mordred's time grows with the cube
CARBON = 6
HEAD, TAIL = 1, 2  # the isotopes that mark the two ends of a `_Block`
RING_LABEL = r"%\d\d|\d"


@dataclass(frozen=True)
class Structure:
    smiles: str = ""  # canonical; for a polymer, copies of its shortest repeat unit closed into a ring
    is_polymer: bool = False
    status: str = OK  # or why there is no structure
    capped: str = ""  # what is given a shape: a polymer's repeat unit with hydrogen on its ends, or the molecule


class _Refused(Exception):
    """The reason that a text is no structure."""


class _Block(NamedTuple):
    """A piece of backbone between two bonds that are in no ring, with its side groups."""

    smiles: str  # its head is [1*] and its tail [2*]
    backbone_atoms: int


class _Harm(NamedTuple):
    """Of cutting a chain at a bond, and capping it with hydrogen, which may make a new functional group.

    Least for a single bond between saturated carbons.
    """

    bond_order: float
    heteroatoms: int
    minus_neighbours: int


@lru_cache(maxsize=100_000)
def parse(smiles: str | None) -> Structure:
    """Never raises: text that is no molecule gets a `status`."""
    try:
        with rdBase.BlockLogs():
            molecule = _read(smiles.strip() if isinstance(smiles, str) else "")
            structure = _polymer(molecule) if _ends(molecule) else _molecule(molecule)
            if Chem.MolFromSmiles(structure.smiles).GetNumAtoms() > MOST_ATOMS:
                raise _Refused(f"it has more than {MOST_ATOMS:,} atoms")
            return structure
    except _Refused as reason:
        return Structure(status=str(reason))
    except Chem.MolSanitizeException as error:
        return Structure(status=f"the structure is impossible: {' '.join(str(error).split())}")


def _read(text: str) -> Chem.Mol:
    if not text:
        raise _Refused(BLANK)
    if not re.fullmatch(r"[!-~]+", text):  # RDKit would read up to there and ignore the rest
        raise _Refused("the SMILES has a space or a special character in it")
    if "[Ce]" in text and "[Th]" in text:
        text = text.replace("[Ce]", "*").replace("[Th]", "*")  # as some data sets mark a repeat unit's ends
    molecule = Chem.MolFromSmiles(text, sanitize=False)
    if molecule is None:
        raise _Refused(_syntax_fault(text))
    for atom in molecule.GetAtoms():
        atom.SetAtomMapNum(0)
        if _is_end(atom):
            atom.SetIsotope(0)
    if _ends(molecule):
        Chem.RemoveStereochemistry(molecule)
    return Chem.RemoveHs(molecule)  # which also checks valences


def _syntax_fault(text: str) -> str:
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        return "the SMILES has an unclosed bracket"
    labels = Counter(re.findall(RING_LABEL, re.sub(r"\[.*?\]", "", text)))  # digits in brackets are not labels
    looks_like_smiles = Chem.MolFromSmiles(re.sub(RING_LABEL, "", text), sanitize=False) is not None
    if looks_like_smiles and any(count % 2 for count in labels.values()):
        return "the SMILES has an unclosed ring"
    return "the text is not valid SMILES"


def _is_end(atom: Chem.Atom) -> bool:
    """Whether an atom is a *."""
    return not atom.GetAtomicNum()


def _ends(molecule: Chem.Mol) -> list[Chem.Atom]:
    return [atom for atom in molecule.GetAtoms() if _is_end(atom)]


def _end(block: Chem.Mol, label: int) -> Chem.Atom:
    return next(end for end in _ends(block) if end.GetIsotope() == label)


def _molecule(molecule: Chem.Mol) -> Structure:
    smiles = Chem.MolToSmiles(molecule)
    return Structure(smiles, capped=smiles)


def _polymer(molecule: Chem.Mol) -> Structure:
    parts = Chem.GetMolFrags(molecule, asMols=True)
    chain, *other_chains = (part for part in parts if _ends(part))
    if other_chains:
        raise _Refused("it is a mixture of repeat units; write a copolymer as one unit, or use a column for each")
    head, tail = _two_ends(chain)
    written = _blocks(chain, head, tail)
    unit = _repeat_unit(written, backward=_blocks(chain, tail, head))
    backbone_atoms = sum(block.backbone_atoms for block in unit)

    ring = unit * math.ceil(RING_BACKBONE_ATOMS / backbone_atoms)
    closed = _joined(ring, closed=True)
    ions = _counter_ions(parts, blocks_written=len(written), blocks_wanted=len(ring))
    capped = _joined(unit * 2 if backbone_atoms == 1 else unit, closed=False)  # so that polyethylene is not methane
    return Structure(
        smiles=Chem.CanonSmiles(".".join([closed, *ions])),
        is_polymer=True,
        capped=".".join([capped, *sorted(set(ions))]),
    )


def _two_ends(chain: Chem.Mol) -> list[int]:
    """Their indices, if the chain is a linear polymer's repeat unit."""
    ends = _ends(chain)
    if len(ends) == 1:
        raise _Refused("the repeat unit has only one end; mark both with *")
    if len(ends) > 2:
        raise _Refused(f"the repeat unit has {len(ends)} ends; branched and ladder polymers are not supported")
    if any(end.GetDegree() != 1 for end in ends) or chain.GetNumAtoms() == len(ends):
        raise _Refused("each * must be bonded to exactly one atom of the repeat unit")
    if len({end.GetBonds()[0].GetBondType() for end in ends}) > 1:
        raise _Refused("the repeat unit's two ends have different bonds")
    return [end.GetIdx() for end in ends]


def _blocks(chain: Chem.Mol, head: int, tail: int) -> list[_Block]:
    """The chain from one end to the other, cut at every bond of its backbone that is in no ring."""
    backbone = Chem.GetShortestPath(chain, head, tail)
    places, bonds, labels = [], [], []
    for place, (before, after) in enumerate(pairwise(backbone)):
        bond = chain.GetBondBetweenAtoms(before, after)
        if not bond.IsInRing():
            places.append(place)
            bonds.append(bond.GetIdx())
            labels.append((HEAD, TAIL) if bond.GetBeginAtomIdx() == before else (TAIL, HEAD))
    broken = Chem.FragmentOnBonds(chain, bonds, dummyLabels=labels)
    piece_of_atom: list[int] = []  # which RDKit fills
    pieces = Chem.GetMolFrags(broken, asMols=True, frags=piece_of_atom)
    blocks = []
    for start, stop in pairwise(places):
        piece = pieces[piece_of_atom[backbone[stop]]]
        blocks.append(_Block(Chem.MolToSmiles(piece), backbone_atoms=stop - start))
    return blocks


def _repeat_unit(forward: list[_Block], backward: list[_Block]) -> list[_Block]:
    """The shortest one. Of all the places to start it, in either direction, always the same."""
    period = next(shift for shift in range(1, len(forward) + 1) if forward == forward[shift:] + forward[:shift])
    units = [blocks[cut:period] + blocks[:cut] for blocks in (forward, backward) for cut in range(period)]
    return min(units, key=lambda unit: (_harm_of_cutting(unit), unit))


def _harm_of_cutting(unit: list[_Block]) -> _Harm:
    first, last = Chem.MolFromSmiles(unit[0].smiles), Chem.MolFromSmiles(unit[-1].smiles)
    head, tail = _end(first, HEAD), _end(last, TAIL)
    atoms = [head.GetNeighbors()[0], tail.GetNeighbors()[0]]
    return _Harm(
        bond_order=head.GetBonds()[0].GetBondTypeAsDouble(),
        heteroatoms=len([atom for atom in atoms if atom.GetAtomicNum() != CARBON]),
        minus_neighbours=-sum(atom.GetTotalDegree() for atom in atoms),
    )


def _counter_ions(parts: tuple[Chem.Mol, ...], blocks_written: int, blocks_wanted: int) -> list[str]:
    """The parts beside the chain, in the same proportion to a chain of another length."""
    ions = []
    for ion, count in Counter(Chem.MolToSmiles(part) for part in parts if not _ends(part)).items():
        needed, remainder = divmod(count * blocks_wanted, blocks_written)
        if remainder:
            raise _Refused("its counter-ions do not divide evenly among its repeat units")
        ions += [ion] * needed
    return ions


def _joined(blocks: list[_Block], closed: bool) -> str:
    """Blocks bonded tail to head, and either closed into a ring or capped with hydrogen."""
    pieces = [Chem.MolFromSmiles(block.smiles) for block in blocks]
    for number, piece in enumerate(pieces, start=1):  # ends with the same map number are to be bonded
        _end(piece, HEAD).SetAtomMapNum(number)
        _end(piece, TAIL).SetAtomMapNum(number + 1)
    if closed:
        _end(pieces[-1], TAIL).SetAtomMapNum(1)
    chain = Chem.RWMol(reduce(Chem.CombineMols, pieces))
    ends = _ends(chain)
    for number in {end.GetAtomMapNum() for end in ends}:
        _bond_or_cap(chain, [end for end in ends if end.GetAtomMapNum() == number])
    for index in sorted((end.GetIdx() for end in ends), reverse=True):
        chain.RemoveAtom(index)
    Chem.SanitizeMol(chain)
    return str(Chem.CanonSmiles(Chem.MolToSmiles(chain)))


def _bond_or_cap(chain: Chem.RWMol, ends: list[Chem.Atom]) -> None:
    """Bond the atoms that hold two ends, or put hydrogen on the atom that holds one."""
    bond = ends[0].GetBonds()[0]
    atoms = [end.GetNeighbors()[0] for end in ends]
    if len(atoms) == 2:
        chain.AddBond(atoms[0].GetIdx(), atoms[1].GetIdx(), bond.GetBondType())
    else:
        atoms[0].SetNumExplicitHs(atoms[0].GetNumExplicitHs() + int(bond.GetBondTypeAsDouble()))
