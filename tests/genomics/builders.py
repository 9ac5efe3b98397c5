"""Small VCF and BAM files, from a line of text for each record."""

import gzip

import pysam


def vcf(path, records, samples=()):
    """Records are "chromosome position REF ALT FILTER genotype..."."""
    header = ["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"] + ["FORMAT", *samples] * bool(samples)
    rows = [
        [
            chromosome,
            position,
            ".",
            ref,
            alt,
            ".",
            passed,
            ".",
            *["GT:DP"] * bool(calls),
            *(f"{c}:9" for c in calls),
        ]
        for chromosome, position, ref, alt, passed, *calls in map(str.split, records)
    ]
    text = "##fileformat=VCFv4.2\n" + "".join("\t".join(row) + "\n" for row in [header, *rows])
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def bam(path, reads, order="unsorted", chromosome="chr1"):
    """Reads are "name flag position MAPQ CIGAR bases qualities tag...", as in a SAM file."""
    header = pysam.AlignmentHeader.from_dict({"HD": {"SO": order}, "SQ": [{"SN": chromosome, "LN": 10**6}]})
    path.parent.mkdir(exist_ok=True)
    with pysam.AlignmentFile(str(path), "w" if path.suffix == ".sam" else "wb", header=header) as out:
        for name, flag, position, quality, cigar, *rest in map(str.split, reads):
            fields = [name, flag, chromosome, position, quality, cigar, "*", "0", "0", *rest]
            out.write(pysam.AlignedSegment.fromstring("\t".join(fields), header))
    return path


def table(alleles):
    return [alleles.layers[name].toarray().tolist() for name in ("allele_a", "allele_b")]
