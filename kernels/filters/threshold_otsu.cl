FILTER(threshold_otsu, "Threshold at the level that best divides each frame into dark and light",
       DISCARDS_CHROMA | READS_HISTOGRAM, )
{
    return white_if(p.y >= luma_reaching(otsu_level(at), at.levels), at.levels);
}
